/* Runs a range of seeds, each on a communicator of its own drawing. */
#include "model.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

static const char usage[] =
    "usage: model [--seeds FIRST[-LAST]] [--thin N] [--threads N] [--sharers N] [--verbose]"
    " [--no-long-double] [--leave] [--notify]";

struct options options = {.first_seed = 1, .last_seed = 10, .threads = 1, .sharers = 1, .thin = 1};

static atomic_ulong operations;

struct worker {
    pthread_t thread;
    int index;
    MPI_Comm comm;
};

/* The ranks in some order, often in two groups that each run a program of their own. */
static MPI_Comm draw_communicator(struct random *r, MPI_Comm parent, enum flavour flavour,
                                  int *group)
{
    uint64_t own = mix(draw(r), (uint64_t)world_rank);
    *group = chance(r, 20) ? (int)(own % 2) : 0;
    MPI_Comm comm, node;
    MPI_Comm_split(parent, *group, chance(r, 50) ? (int)(own >> 40) : 0, &comm);
    if (flavour != FLAVOUR_SHARED)
        return comm;
    MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_free(&comm);
    return node;
}

static void run_seed(uint64_t seed, MPI_Comm parent)
{
    static const enum flavour flavours[] = {FLAVOUR_CREATE, FLAVOUR_ALLOCATE, FLAVOUR_DYNAMIC,
                                            FLAVOUR_SHARED, FLAVOUR_CREATE,   FLAVOUR_ALLOCATE,
                                            FLAVOUR_DYNAMIC};
    enum flavour flavour = flavours[seed % LENGTH(flavours)];
    struct random r = {mix(seed, 0)};
    int group, rank, ranks;
    MPI_Comm comm = draw_communicator(&r, parent, flavour, &group);
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &ranks);
    struct program *program = program_draw(mix(draw(&r), (uint64_t)group), flavour, ranks);
    execute(program, comm);
    for (int i = 0; rank == 0 && i < program->round_count; i++)
        operations += program->rounds[i].op_count;
    program_free(program);
    MPI_Comm_free(&comm);
    if (test_failures() > 0)
        fail("stopping at the first seed that failed");
    MPI_Barrier(parent); /* so that every rank names the same seed if the job is stopped */
}

static void *work(void *argument)
{
    const struct worker *worker = argument;
    uint64_t step = (uint64_t)options.threads;
    for (uint64_t seed = options.first_seed + (uint64_t)worker->index; seed <= options.last_seed;
         seed += step) {
        report_seed(worker->index, seed);
        run_seed(seed, worker->comm);
    }
    return NULL;
}

static bool read_number(const char *text, int most, int *number)
{
    char *end;
    long value = strtol(text, &end, 10);
    *number = (int)value;
    return *end == '\0' && value >= 1 && value <= most;
}

static bool read_seeds(const char *text)
{
    char *end;
    options.first_seed = options.last_seed = strtoull(text, &end, 10);
    if (*end == '-')
        options.last_seed = strtoull(end + 1, &end, 10);
    return *text && *end == '\0' && options.first_seed <= options.last_seed &&
           options.last_seed <= INT64_MAX;
}

static bool read_option(const char *name, const char *value)
{
    if (strcmp(name, "--seeds") == 0)
        return read_seeds(value);
    if (strcmp(name, "--thin") == 0)
        return read_number(value, 1 << 20, &options.thin);
    if (strcmp(name, "--threads") == 0)
        return read_number(value, MAX_THREADS, &options.threads);
    return strcmp(name, "--sharers") == 0 && read_number(value, MAX_THREADS, &options.sharers);
}

static bool read_options(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "--verbose") == 0)
            options.verbose = true;
        else if (strcmp(argv[i], "--no-long-double") == 0)
            options.no_long_double = true;
        else if (strcmp(argv[i], "--leave") == 0)
            options.leave = true;
        else if (strcmp(argv[i], "--notify") == 0)
            options.notify = true;
        else if (i + 1 < argc && read_option(argv[i], argv[i + 1]))
            i++;
        else
            return false;
    }
    return true;
}

static void run_workers(void)
{
    struct worker workers[MAX_THREADS] = {0};
    for (int i = 0; i < options.threads; i++) {
        workers[i].index = i;
        MPI_Comm_dup(MPI_COMM_WORLD, &workers[i].comm);
        report_comm_errors(workers[i].comm);
    }
    for (int i = 1; i < options.threads; i++)
        require(!pthread_create(&workers[i].thread, NULL, work, &workers[i]), "no thread");
    work(&workers[0]);
    for (int i = 1; i < options.threads; i++)
        pthread_join(workers[i].thread, NULL);
    for (int i = 0; i < options.threads; i++)
        MPI_Comm_free(&workers[i].comm);
}

int main(int argc, char **argv)
{
    if (!read_options(argc, argv)) {
        fprintf(stderr, "%s\n", usage);
        return 2;
    }
    if (options.threads > 1 || options.sharers > 1)
        test_start_threaded(&argc, &argv);
    else
        test_start(&argc, &argv);
    report_start();
    run_workers();

    unsigned long total = operations;
    MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_UNSIGNED_LONG, MPI_SUM, MPI_COMM_WORLD);
    check(!options.leave || count_thread_polls(), "the progress thread has never run");
    if (world_rank == 0)
        printf("seeds %" PRIu64 "-%" PRIu64 ": %lu operations\n", options.first_seed,
               options.last_seed, total);
    return test_finish();
}
