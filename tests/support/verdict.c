/* Starts and ends a test, and reports its failures. */
#include "internal.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    REPORTS_PER_RANK = 12
};

int world_rank, world_ranks;

static MPI_Comm jury = MPI_COMM_WORLD;
static atomic_int failures;
static _Thread_local char case_name[200] = "start";
static _Thread_local const char *flavour_name = "no";

static void start(int *argc, char ***argv, int level)
{
    int provided;
    if (level == MPI_THREAD_SINGLE) {
        MPI_Init(argc, argv);
        MPI_Query_thread(&provided);
    } else {
        MPI_Init_thread(argc, argv, level, &provided);
    }
    MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
    MPI_Comm_size(MPI_COMM_WORLD, &world_ranks);
    require(provided >= level, "thread level %d was asked for and %d given", level, provided);
    proof_start(provided);
    tally_start();
}

void test_start(int *argc, char ***argv)
{
    start(argc, argv, MPI_THREAD_SINGLE);
}

void test_start_threaded(int *argc, char ***argv)
{
    start(argc, argv, MPI_THREAD_MULTIPLE);
}

void test_widen(MPI_Comm everyone)
{
    jury = everyone;
    MPI_Comm_rank(jury, &world_rank);
    MPI_Comm_size(jury, &world_ranks);
}

int test_finish(void)
{
    test_case("finish");
    proof_finish();
    int total = failures;
    MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_INT, MPI_SUM, jury);
    if (jury != MPI_COMM_WORLD)
        MPI_Comm_free(&jury);
    tally_finish();
    MPI_Finalize();
    if (world_rank == 0 && total == 0)
        puts("ok");
    else if (world_rank == 0)
        printf("%d checks failed\n", total);
    return total == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

void test_case(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(case_name, sizeof case_name, format, arguments);
    va_end(arguments);
}

void test_flavour(const char *name)
{
    flavour_name = name;
}

int test_failures(void)
{
    return failures;
}

long test_rounds(long full)
{
    const char *text = getenv("RDMAX_TEST_THIN");
    long divisor = text ? strtol(text, NULL, 10) : 1;
    require(divisor > 0, "RDMAX_TEST_THIN is \"%s\", not a positive number", text);
    return full > divisor ? full / divisor : 1;
}

void *test_alloc(size_t size)
{
    void *memory = calloc(size ? size : 1, 1);
    require(memory, "no memory for %zu bytes", size);
    return memory;
}

static void report(const char *file, int line, const char *format, va_list arguments)
{
    char text[600];
    const char *slash = strrchr(file, '/');
    vsnprintf(text, sizeof text, format, arguments);
    fprintf(stderr, "FAIL %s:%d: %s (%s window), rank %d: %s\n", slash ? slash + 1 : file, line,
            case_name, flavour_name, world_rank, text);
}

bool test_fail(const char *file, int line, const char *format, ...)
{
    if (failures++ >= REPORTS_PER_RANK)
        return false;
    va_list arguments;
    va_start(arguments, format);
    report(file, line, format, arguments);
    va_end(arguments);
    return false;
}

void test_die(const char *file, int line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    report(file, line, format, arguments);
    va_end(arguments);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    abort();
}
