/* Races between a rank's threads, under osc_rdmax_check_loads. In each, the load comes at a time at
 * which it would be harmless, and only a pause shows that nothing orders it. For two ranks. */
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "reports.h"

#define LOAD(byte) TOUCH(1, "a load", seen = *(volatile int *)((char *)w->base + (byte)))

enum {
    BEFORE_THE_GET = 1,
    BEFORE_THE_FLUSH,
    BEFORE_THE_RECEIVE,
    AFTER_ALL
};

static volatile int seen;
static _Atomic int steps_begun, loads_begun, loads_done;
static call early_load, late_load, target_load;

/* Leaves the other thread the time to get through its step, unless that is paused. */
static void follow(_Atomic int *count, int value)
{
    while (*count < value)
        usleep(100);
    usleep(5000);
}

static void *load_beside(void *window)
{
    const struct window *w = window;
    loads_begun++;
    early_load = LOAD(0);
    loads_done++;
    follow(&steps_begun, BEFORE_THE_FLUSH);
    late_load = LOAD(8);
    loads_done++;
    follow(&steps_begun, BEFORE_THE_RECEIVE);
    target_load = LOAD(16);
    loads_done++;
    follow(&steps_begun, AFTER_ALL);
    for (int byte = 0; byte <= 16; byte += 8)
        LOAD(byte);
    return NULL;
}

static void only_unordered_loads_are_reported(enum flavour flavour)
{
    struct window *w = window_make(flavour, WINDOW_BYTES);
    pthread_t thread;
    MPI_Win_lock_all(0, w->win);
    window_barrier(w);
    pthread_create(&thread, NULL, load_beside, w);

    follow(&loads_begun, BEFORE_THE_GET);
    call late_get = GET(1, w->base, 0, 0);
    MPI_Win_flush_all(w->win);
    follow(&loads_done, BEFORE_THE_GET);

    call early_get = GET(1, (char *)w->base + 8, 0, 8);
    steps_begun = BEFORE_THE_FLUSH;
    MPI_Win_flush_all(w->win);
    follow(&loads_done, BEFORE_THE_FLUSH);

    window_barrier(w); /* or the gets might have read a sign of the put */
    call put = PUT(0, &one, 1, 16);
    MPI_Win_flush_all(w->win);
    MPI_Send(NULL, 0, MPI_INT, w->rank == 0 ? 1 : MPI_PROC_NULL, 0, w->comm);
    MPI_Send(NULL, 0, MPI_INT, w->rank == 1 ? 0 : MPI_PROC_NULL, 0, w->comm);
    steps_begun = BEFORE_THE_RECEIVE;
    MPI_Recv(NULL, 0, MPI_INT, w->next, 0, w->comm, MPI_STATUS_IGNORE);
    follow(&loads_done, BEFORE_THE_RECEIVE);

    steps_begun = AFTER_ALL;
    pthread_join(thread, NULL);
    MPI_Win_unlock_all(w->win);
    reports_after(w);
    expect_report("a buffer used in flight on ", "its result buffer", late_get, early_load);
    expect_report("a buffer used in flight on ", "its result buffer", early_get, late_load);
    expect_report("conflicting accesses on ", "", put, target_load);
    expect_no_more();
}

int main(int argc, char **argv)
{
    const struct scenario scenarios[] = {
        SCENARIO(only_unordered_loads_are_reported, ON_ALLOCATED),
    };
    test_start_threaded(&argc, &argv);
    reports_start();
    return test_run(argc, argv, scenarios, LENGTH(scenarios));
}
