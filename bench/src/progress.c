/* Loops in which a rank stays out of MPI. Only part of their time counts. */
#include "bench.h"

#include <time.h>

/* A progress thread that backs off has done so by the end of the quiet spell. */
static const double COMPUTE_SECONDS = 15e-3, QUIET_SECONDS = 5e-3, JITTER_SECONDS = 1e-3;

enum {
    NAP_NANOSECONDS = 250000000
};

double seconds_on(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static void compute_for(double seconds)
{
    double end = seconds_on(CLOCK_MONOTONIC) + seconds;
    while (seconds_on(CLOCK_MONOTONIC) < end)
        continue;
}

static void lock_fetch_unlock(struct trial *t, int64_t expected)
{
    const int64_t one = 1;
    int64_t old = -1;
    t->counted -= MPI_Wtime();
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, t->peer, 0, t->window.win);
    MPI_Fetch_and_op(&one, &old, MPI_INT64_T, t->peer, t->start, MPI_SUM, t->window.win);
    MPI_Win_unlock(t->peer, t->window.win);
    t->counted += MPI_Wtime();
    t->faults += old != expected;
}

/* The jitter keeps the origin out of step with a thread that wakes by the clock. */
void fetch_at_busy_target(struct trial *t, long iterations)
{
    for (long i = t->iterations; i < t->iterations + iterations; i++) {
        MPI_Barrier(MPI_COMM_WORLD);
        if (trial_is_origin(t)) {
            compute_for(QUIET_SECONDS + JITTER_SECONDS * (double)(i * 37 % 100) / 100);
            lock_fetch_unlock(t, i);
        } else {
            compute_for(COMPUTE_SECONDS);
        }
    }
}

/* Each iteration counts what a second like it would cost, over all threads. */
void sleep_and_count_cpu(struct trial *t, long iterations)
{
    for (long i = 0; i < iterations; i++) {
        double wall = seconds_on(CLOCK_MONOTONIC), cpu = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
        nanosleep(&(struct timespec){.tv_nsec = NAP_NANOSECONDS}, NULL);
        cpu = seconds_on(CLOCK_PROCESS_CPUTIME_ID) - cpu;
        t->counted += cpu / (seconds_on(CLOCK_MONOTONIC) - wall);
    }
}
