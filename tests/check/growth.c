/* Race-free programs whose cost under the checking mode must follow their size. growth.sh runs this
 * under Callgrind, which counts the instructions of each run. There is one rank, so none of them is
 * spent in waiting. */
#include <valgrind/callgrind.h>

#include "reports.h"

enum {
    WORDS = 1024,
    MESSAGES = 1000,
    FACTOR = 8,
    FEW_COMMUNICATORS = 25
};

static void overlap_accumulates(const struct window *w, int count)
{
    static const long zeros[WORDS / 2];
    MPI_Win_lock_all(0, w->win);
    CALLGRIND_ZERO_STATS;
    for (int i = 1; i <= count; i++) {
        int length = 1 + i * 37 % (WORDS / 2);
        size_t first = (size_t)i * 101 % (WORDS / 2);
        MPI_Accumulate(zeros, length, MPI_LONG, AT(0, first * sizeof(long)), length, MPI_LONG,
                       MPI_SUM, w->win);
        if (i % 100 == 0)
            MPI_Win_flush(0, w->win);
    }
    CALLGRIND_DUMP_STATS_AT("accumulates");
    MPI_Win_unlock_all(w->win);
}

/* The other messages must be matched past whatever the persistent receives have left behind. */
static void receive_persistently(int count)
{
    int sent, got = -1;
    MPI_Request request;
    MPI_Recv_init(&got, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, &request);
    CALLGRIND_ZERO_STATS;
    for (sent = 0; sent < count; sent++) {
        MPI_Start(&request);
        MPI_Send(&sent, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        check_equal(got, sent);
    }
    CALLGRIND_DUMP_STATS_AT("persistent");
    MPI_Request_free(&request);
}

static void pass_a_word(MPI_Comm comm, int source)
{
    int got = 0;
    MPI_Sendrecv(&one, 1, MPI_INT, 0, 0, &got, 1, MPI_INT, source, 0, comm, MPI_STATUS_IGNORE);
    check_equal(got, one);
}

static void send_beside_communicators(int count)
{
    MPI_Comm comms[FEW_COMMUNICATORS * FACTOR];
    for (int i = 0; i < count; i++) {
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
        pass_a_word(comms[i], MPI_ANY_SOURCE);
    }
    CALLGRIND_ZERO_STATS;
    for (int i = 0; i < MESSAGES; i++)
        pass_a_word(MPI_COMM_WORLD, 0);
    CALLGRIND_DUMP_STATS_AT("communicators");
    for (int i = 0; i < count; i++)
        MPI_Comm_free(&comms[i]);
}

static void small_and_large(enum flavour flavour)
{
    for (int scale = 1; scale <= FACTOR; scale *= FACTOR) {
        struct window *w = window_make(flavour, WORDS * sizeof(long));
        overlap_accumulates(w, 500 * scale);
        receive_persistently(MESSAGES * scale);
        send_beside_communicators(FEW_COMMUNICATORS * scale);
        reports_after(w);
        expect_no_more();
    }
}

int main(int argc, char **argv)
{
    const struct scenario scenarios[] = {SCENARIO(small_and_large, ON_ALLOCATED)};
    test_start(&argc, &argv);
    reports_start();
    return test_run(argc, argv, scenarios, LENGTH(scenarios));
}
