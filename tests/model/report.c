/* Says what was running when something went wrong, and how to run it again. */
#include "model.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const int fatal_signals[] = {SIGABRT, SIGSEGV, SIGBUS, SIGFPE, SIGTERM};
static struct sigaction earlier[NSIG];

/* One line for each thread, made ahead of time for the signal handler's sake. */
static char replays[MAX_THREADS][400];
static _Thread_local uint64_t current_seed;

void report_replay(void)
{
    for (int i = 0; i < options.threads; i++)
        if (write(STDERR_FILENO, replays[i], strlen(replays[i])) < 0)
            return;
}

/* A job that hangs ends by SIGTERM, which every rank gets. */
static void on_signal(int number)
{
    if (number != SIGTERM || world_rank == 0)
        report_replay();
    sigaction(number, &earlier[number], NULL);
    if (number == SIGTERM || number == SIGABRT)
        raise(number);
}

void report_start(void)
{
    struct sigaction action = {.sa_handler = on_signal};
    for (int i = 0; i < LENGTH(fatal_signals); i++)
        sigaction(fatal_signals[i], &action, &earlier[fatal_signals[i]]);
}

/* With several threads, the replay includes the programs that ran beside this one. */
void report_seed(int thread, uint64_t seed)
{
    const char *config = getenv("RDMAX_TEST_CONFIG"), *card = getenv("OMPI_MCA_btl_strict_seed");
    uint64_t first = seed - (uint64_t)thread, last = first + (uint64_t)options.threads - 1;
    current_seed = seed;
    test_case("seed %" PRIu64, seed);
    snprintf(replays[thread], sizeof replays[thread],
             "model: seed %" PRIu64 "; replay: tools/launch %s%s%s%s %d tests/model/model --seeds "
             "%" PRIu64 "-%" PRIu64 " --thin %d --threads %d --sharers %d%s%s%s\n",
             seed, card ? "--mca btl_strict_seed " : "", card ? card : "", card ? " " : "",
             config ? config : "CONFIG", world_ranks, first, last, options.thin, options.threads,
             options.sharers, options.no_long_double ? " --no-long-double" : "",
             options.leave ? " --leave" : "", options.notify ? " --notify" : "");
}

static void fail_with(int code)
{
    char text[MPI_MAX_ERROR_STRING];
    int length;
    MPI_Error_string(code, text, &length);
    fail("an MPI call failed: %s", text);
}

static void on_comm_error(MPI_Comm *comm, int *code, ...)
{
    (void)comm;
    fail_with(*code);
}

static void on_window_error(MPI_Win *win, int *code, ...)
{
    (void)win;
    fail_with(*code);
}

void report_comm_errors(MPI_Comm comm)
{
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(on_comm_error, &handler);
    MPI_Comm_set_errhandler(comm, handler);
    MPI_Errhandler_free(&handler);
}

void report_window_errors(MPI_Win win)
{
    MPI_Errhandler handler;
    MPI_Win_create_errhandler(on_window_error, &handler);
    MPI_Win_set_errhandler(win, handler);
    MPI_Errhandler_free(&handler);
}

void report_round(const struct execution *x)
{
    static const char *const epochs[] = {"fence", "pscw", "lock", "several locks", "lock_all"};
    const struct round *round = x->round;
    char text[200];
    snprintf(text, sizeof text, "seed %" PRIu64 ", round %td (%s%s%s%s), %d ranks%s", current_seed,
             round - x->program->rounds, epochs[round->epoch], round->asserts ? ", asserts" : "",
             round->starts_open ? ", continued" : "", round->ends_open ? ", left open" : "",
             x->program->ranks, x->program->single_intrinsic ? ", acc_single_intrinsic" : "");
    test_case("%s", text);
    if (options.verbose && x->window->rank == 0)
        fprintf(stderr, "%s, %s window\n", text, flavour_names[x->program->flavour]);
}

void report_op(const struct execution *x, const struct op *op)
{
    static const char *const calls[] = {
        "put",      "get", "accumulate", "get_accumulate", "fetch_and_op", "compare_and_swap",
        "increment"};
    static const char *const follows[] = {"nothing",         "wait",  "flush_local",
                                          "flush_local_all", "flush", "flush_all"};
    const struct area *area = &x->round->areas[op->area];
    size_t start = area->start + op->into_area;
    fprintf(stderr,
            "  %d -> %d: %s%s %s of %zu %s on bytes %zu-%zu, then %s; pieces: origin %zu, result "
            "%zu, target %zu%s\n",
            op->origin, area->target, op->request ? "r" : "", calls[op->call],
            reduction_name(op->reduction), op->count, area->basic->name, start,
            start + (size_t)(op->target.high - op->target.low), follows[op->follow],
            op->source.run_count, op->result.run_count, op->target.run_count,
            area->exclusive ? "; exclusive" : "");
}
