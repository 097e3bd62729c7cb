/* An epoch that never ends takes no more than osc_rdmax_check_memory, which the job sets to 4 MiB,
 * and a race at its end is still found. */
#include "../support/usage.h"
#include "reports.h"

enum {
    PLACES = 100000,
    SLACK = 4 << 20 /* for the window's own buffers, and the allocator's */
};

static void flood(const struct window *w, size_t from, size_t to, bool flushes)
{
    for (size_t place = from; w->rank == 0 && place < to; place++) {
        MPI_Put(&one, 1, MPI_INT, AT(1, 8 * place), 1, MPI_INT, w->win);
        if (flushes && place % 64 == 0)
            MPI_Win_flush(1, w->win);
    }
}

static void stays_bounded(enum flavour flavour)
{
    struct window *w = window_make(flavour, 8 * (size_t)PLACES);
    MPI_Win_lock_all(0, w->win);
    long before = heap_bytes();
    flood(w, 1, PLACES / 2, true);
    flood(w, PLACES / 2, PLACES, false);
    window_barrier(w);
    long grown = heap_bytes() - before;
    check(grown < (4 << 20) + SLACK, "the heap has grown by %ld bytes", grown);
    MPI_Win_flush_all(w->win);
    window_barrier(w);
    call first = PUT(0, &one, 2, 0);
    call second = PUT(1, &one, 2, 0);
    MPI_Win_unlock_all(w->win);
    reports_after(w);
    expect_report("conflicting accesses", "", first, second);
    check(has_forgotten || world_rank == 2, "no line says that accesses were forgotten");
    expect_no_more();
}

int main(int argc, char **argv)
{
    const struct scenario scenarios[] = {SCENARIO(stays_bounded, ON_ALLOCATED)};
    test_start(&argc, &argv);
    reports_start();
    return test_run(argc, argv, scenarios, LENGTH(scenarios));
}
