/*
 * rmabench times the cells named on its command line. Rank 0 prints `ready`, then for each cell:
 *
 *   cell CELL ok MEDIAN FASTEST SLOWEST BEFORE AFTER COMPONENT ROUTES BTL
 *   cell CELL wrong       (the data check failed)
 *   cell CELL refused     (MPI gave no window)
 *
 * Times are in nanoseconds. BEFORE and AFTER are the distance between the cores, or 0 without -d.
 */
#include "mix.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    TEXT = 128,
    MOST_BYTES = 1 << 28
};

static const char usage[] =
    "usage: rmabench [-b BATCHES] [-u MICROSECONDS_A_BATCH] [-t THREADS] [-d FILE] "
    "OPERATION[+OFFSET]:BYTES:FLAVOUR...\n"
    "  FLAVOUR is allocated, created, dynamic or alloc-mem, or none for send and receive.\n"
    "  An OPERATION with slashes is a mix: see bench/src/mix.h.\n"
    "  OFFSET is where the origin's buffer starts in its page.\n"
    "  The last rank is the target. -t starts MPI with MPI_THREAD_MULTIPLE.\n"
    "  -d names a file of four zero bytes, by which two ranks time a cache line's round trip.\n";

struct settings {
    struct plan plan;
    int threads; /* 0 for a single-threaded MPI */
    int rank;
    int ranks;
};

struct cell {
    const struct operation *operation;
    size_t bytes, offset;
    enum flavour flavour;
};

/* Returns 0 for anything but a number from 1 to `most`. */
static long parse_count(const char *text, long most)
{
    char *end;
    long value = strtol(text, &end, 10);
    return *end == '\0' && value >= 1 && value <= most ? value : 0;
}

static bool parse_options(int argc, char **argv, struct settings *settings)
{
    for (int option; (option = getopt(argc, argv, "b:u:t:d:")) != -1;) {
        if (option == 'd' && distance_start(optarg))
            continue;
        long value = option == '?' ? 0 : parse_count(optarg, 100000000);
        if (value == 0)
            return false;
        if (option == 'b')
            settings->plan.batches = (int)value;
        else if (option == 'u')
            settings->plan.batch_seconds = (double)value * 1e-6;
        else
            settings->threads = (int)value;
    }
    return optind < argc;
}

static bool parse_cell(const char *text, struct cell *cell)
{
    static const char *const flavours[] = {"allocated", "created", "dynamic", "alloc-mem", "none"};
    char name[NAME_BYTES];
    char bytes[32];
    char flavour[32];
    if (sscanf(text, "%127[^:]:%31[^:]:%31s", name, bytes, flavour) != 3)
        return false;
    char *plus = strchr(name, '+');
    cell->offset = plus != NULL ? (size_t)parse_count(plus + 1, MOST_BYTES) : 0;
    if (plus != NULL && (cell->offset == 0 || cell->offset % sizeof(double) != 0))
        return false;
    name[strcspn(name, "+")] = '\0';
    cell->operation = strchr(name, '/') != NULL ? mix_find(name, strcmp(flavour, "none") != 0)
                                                : operation_find(name);
    cell->bytes = (size_t)parse_count(bytes, MOST_BYTES);
    for (cell->flavour = 0; cell->flavour <= FLAVOUR_NONE; cell->flavour++)
        if (strcmp(flavours[cell->flavour], flavour) == 0)
            return cell->operation != NULL && cell->bytes > 0;
    return false;
}

/* Returns why this job cannot run the cell, or NULL. */
static const char *objection(const struct cell *cell, const struct settings *settings)
{
    const struct operation *operation = cell->operation;
    bool copies = operation->effect == EFFECT_WRITE || operation->effect == EFFECT_READ;
    if (cell->bytes % sizeof(double) != 0 && !operation->data &&
        !(copies && operation->shape == SHAPE_CONTIGUOUS))
        return "needs a multiple of 8 bytes";
    if (((operation->traits & TRAIT_MESSAGES) != 0) != (cell->flavour == FLAVOUR_NONE))
        return "has the wrong flavour for its operation";
    if (settings->ranks < 2 || (settings->ranks > 2 && !(operation->traits & TRAIT_CROWD)))
        return "cannot run on this number of ranks";
    if (settings->threads > 1 && !(operation->traits & TRAIT_SLICES))
        return "cannot run in several threads";
    return NULL;
}

static void time_and_describe(struct trial *trial, const struct plan *plan, char *outcome,
                              size_t size)
{
    double before = distance_now(trial->rank);
    struct timing timing = trial_time(trial, plan);
    double after = distance_now(trial->rank);
    char component[TEXT];
    char routes[TEXT];
    char btl[TEXT];
    window_info(&trial->window, "osc_component", component, TEXT);
    window_info(&trial->window, "rdmax_routes", routes, TEXT);
    window_info(&trial->window, "rdmax_btl", btl, TEXT);
    snprintf(outcome, size, "ok %.3f %.3f %.3f %.0f %.0f %s %s %s", timing.median * 1e9,
             timing.fastest * 1e9, timing.slowest * 1e9, before * 1e9, after * 1e9, component,
             routes, btl);
}

static bool run_cell(const struct cell *cell, const struct settings *settings, char *outcome,
                     size_t size)
{
    struct trial trial = {
        .operation = cell->operation,
        .buffer_offset = cell->offset,
        .rank = settings->rank,
        .origins = settings->ranks - 1,
        .threads = settings->threads > 0 ? settings->threads : 1,
    };
    if (!trial_open(&trial, cell->flavour, cell->bytes)) {
        snprintf(outcome, size, "refused");
        return false;
    }
    time_and_describe(&trial, &settings->plan, outcome, size);
    bool right = trial_verify(&trial);
    if (!right)
        snprintf(outcome, size, "wrong");
    trial_close(&trial);
    return right;
}

static int run_cells(char **names, const struct settings *settings)
{
    int status = 0;
    if (settings->rank == 0)
        puts("ready");
    for (; *names != NULL; names++) {
        struct cell cell;
        const char *problem = parse_cell(*names, &cell) ? objection(&cell, settings) : "is unknown";
        if (problem != NULL) {
            if (settings->rank == 0)
                fprintf(stderr, "rmabench: cell %s %s\n%s", *names, problem, usage);
            return 2;
        }
        char outcome[8 * TEXT];
        if (!run_cell(&cell, settings, outcome, sizeof(outcome)))
            status = 1;
        if (settings->rank == 0)
            printf("cell %s %s\n", *names, outcome);
    }
    return status;
}

int bench_main(int argc, char **argv)
{
    struct settings settings = {.plan = {.batch_seconds = 2e-3, .batches = 5}};
    if (!parse_options(argc, argv, &settings)) {
        fputs(usage, stderr);
        return 2;
    }
    /* The harness learns from the missing line which cell crashed or hung. */
    setvbuf(stdout, NULL, _IOLBF, BUFSIZ);
    int wanted = settings.threads > 0 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE;
    int provided;
    MPI_Init_thread(NULL, NULL, wanted, &provided);
    if (provided < wanted) {
        fputs("rmabench: this MPI has no MPI_THREAD_MULTIPLE\n", stderr);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    MPI_Comm_rank(MPI_COMM_WORLD, &settings.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &settings.ranks);
    int status = run_cells(&argv[optind], &settings);
    MPI_Finalize();
    return status;
}

#ifndef BENCH_AS_LIBRARY
int main(int argc, char **argv)
{
    return bench_main(argc, argv);
}
#endif
