/* A rank that asks once for a lock gets it, however eagerly others keep taking it. Those others go
 * on until it has set their flag, and fail the test only after far more rounds than it needs. */
#include "support/flags.h"
#include "support/scenario.h"

#include <unistd.h>

enum {
    MOST_ROUNDS = 100,
    HOLD_MILLISECONDS = 120, /* several times the patience that a waiter starts with */
    STARTED = 0              /* a flag */
};

static const int64_t one = 1;

static void work(int milliseconds)
{
    for (double end = MPI_Wtime() + milliseconds * 1e-3; MPI_Wtime() < end; usleep(200))
        serve_others();
}

/* Rank 2 starts half a round after rank 1, so that one of them always has its lock. */
static void relock_until_told(const struct window *w, int kind, int target, atomic_long *flags)
{
    int rounds = 0;
    flag_await(&flags[STARTED], w->rank - 1);
    for (bool told = false; !told && ++rounds < MOST_ROUNDS;) {
        MPI_Win_lock(kind, target, 0, w->win);
        told = word_get(w, target, 0);
        work(HOLD_MILLISECONDS / 2);
        flags[STARTED] += rounds == 1;
        work(HOLD_MILLISECONDS / 2);
        MPI_Win_unlock(target, w->win);
    }
    check(rounds < MOST_ROUNDS, "rank 0 did not get its lock in %d rounds", rounds);
}

static void lock_all_among_writers(enum flavour flavour)
{
    struct window *w = window_make(flavour, 8);
    atomic_long *flags = flags_make(w->comm);
    if (w->rank == 0) {
        flag_await(&flags[STARTED], w->ranks - 1);
        MPI_Win_lock_all(0, w->win);
        for (int target = 1; target < w->ranks; target++)
            word_put(w, target, 0, &one);
        MPI_Win_unlock_all(w->win);
    } else {
        relock_until_told(w, MPI_LOCK_EXCLUSIVE, w->rank, flags);
    }
    flags_free(flags);
    window_free(w);
}

static void a_writer_among_readers(enum flavour flavour)
{
    struct window *w = window_make(flavour, 8);
    atomic_long *flags = flags_make(w->comm);
    if (w->rank == 0) {
        flag_await(&flags[STARTED], w->ranks - 1);
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, w->win);
        word_put(w, 0, 0, &one);
        MPI_Win_unlock(0, w->win);
    } else {
        relock_until_told(w, MPI_LOCK_SHARED, 0, flags);
    }
    flags_free(flags);
    window_free(w);
}

/* Rank 2's request waits at rank 0, which seldom calls MPI, while rank 1 locks by itself. */
static void a_far_writer_at_a_busy_target(enum flavour flavour)
{
    enum {
        DONE = STARTED + 1
    };
    struct window *w = window_make(flavour, 8);
    atomic_long *flags = flags_make(w->comm);
    require(window_is_near(w, 0) == (w->rank < 2), "ranks 0 and 1 need a host of their own");
    greet_everyone(w->comm);
    while (w->rank == 0 && !flags[DONE]) {
        usleep(200000);
        for (int i = 0; i < 100; i++)
            serve_others();
    }
    if (w->rank == 1) {
        int rounds = 0;
        for (bool told = false; !told && ++rounds < 8 * MOST_ROUNDS; flags[STARTED] = 1) {
            MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, w->win);
            told = word_get(w, 0, 0);
            usleep(20000);
            MPI_Win_unlock(0, w->win);
        }
        check(rounds < 8 * MOST_ROUNDS, "rank 2 did not get its lock in %d rounds", rounds);
        flags[DONE] = 1;
    }
    if (w->rank == 2) {
        flag_await(&flags[STARTED], 1);
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, w->win);
        word_put(w, 0, 0, &one);
        MPI_Win_unlock(0, w->win);
    }
    flags_free(flags);
    window_free(w);
}

int main(int argc, char **argv)
{
    const struct scenario scenarios[] = {
        SCENARIO(lock_all_among_writers, ON_CREATED | ON_ALLOCATED),
        SCENARIO(a_writer_among_readers, ON_CREATED | ON_ALLOCATED),
        SCENARIO(a_far_writer_at_a_busy_target, ON_ALLOCATED | IF_NAMED),
    };
    test_start(&argc, &argv);
    return test_run(argc, argv, scenarios, LENGTH(scenarios));
}
