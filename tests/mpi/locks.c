/* When a lock is held, in what order it is granted, and whom it involves. */
#include "support/flags.h"
#include "support/scenario.h"

#include <unistd.h>

static const int64_t one = 1;

enum {
    HELD,
    ASKING,
    RELEASED,
    OUTSIDE,
    DONE
};

typedef enum {
    EXCLUSIVE,
    SHARED,
    ALL
} lock_kind;

static void take(const struct window *w, lock_kind kind, int target)
{
    if (kind == ALL)
        MPI_Win_lock_all(0, w->win);
    else
        MPI_Win_lock(kind == EXCLUSIVE ? MPI_LOCK_EXCLUSIVE : MPI_LOCK_SHARED, target, 0, w->win);
}

static void give_back(const struct window *w, lock_kind kind, int target)
{
    if (kind == ALL)
        MPI_Win_unlock_all(w->win);
    else
        MPI_Win_unlock(target, w->win);
}

/* Neither rank makes any access, which would force a lazy lock. */
static void check_excludes(const struct window *w, lock_kind first, lock_kind second, int target)
{
    atomic_long *flags = flags_make(w->comm);
    if (w->rank == 0) {
        take(w, first, target);
        flags[HELD] = 1;
        flag_await(&flags[ASKING], 1);
        linger();
        flags[RELEASED] = 1;
        give_back(w, first, target);
    } else if (w->rank == 1) {
        flag_await(&flags[HELD], 1);
        flags[ASKING] = 1;
        take(w, second, target);
        check(flags[RELEASED], "locks of kinds %d and %d on rank %d overlap", first, second,
              target);
        give_back(w, second, target);
    }
    window_barrier(w);
    flags_free(flags);
}

static void held_on_return(enum flavour flavour)
{
    struct window *w = window_make(flavour, 8);
    for (int target = 0; target < w->ranks; target++) {
        for (lock_kind other = EXCLUSIVE; other <= ALL; other++)
            check_excludes(w, EXCLUSIVE, other, target);
        check_excludes(w, SHARED, EXCLUSIVE, target);
        check_excludes(w, ALL, EXCLUSIVE, target);
    }
    window_free(w);
}

static void check_count(const struct window *w, int owner, int64_t count)
{
    window_barrier(w);
    take(w, SHARED, owner);
    check_equal(word_get(w, owner, 0), count);
    give_back(w, SHARED, owner);
}

static void ordered_across_windows(enum flavour flavour)
{
    struct window *first = window_make(flavour, 8), *second = window_make(flavour, 8);
    for (long round = 0; round < test_rounds(100); round++) {
        take(first, EXCLUSIVE, 0);
        take(second, EXCLUSIVE, 1);
        word_fetch(second, 1, 0, MPI_SUM, 1);
        word_fetch(first, 0, 0, MPI_SUM, 1);
        give_back(second, EXCLUSIVE, 1);
        give_back(first, EXCLUSIVE, 0);
    }
    check_count(first, 0, test_rounds(100) * first->ranks);
    check_count(second, 1, test_rounds(100) * first->ranks);
    window_free(second);
    window_free(first);
}

/* The writers keep the words of two ranks equal, and the readers look in the other order. */
static void lock_all_among_ordered_writers(enum flavour flavour)
{
    struct window *w = window_make(flavour, 8);
    int low = w->ranks - 2, high = w->ranks - 1;
    for (long round = 0; round < test_rounds(60); round++) {
        if (w->rank % 2) {
            take(w, ALL, 0);
            int64_t later = word_get(w, high, 0);
            check_equal(word_get(w, low, 0), later);
            give_back(w, ALL, 0);
            continue;
        }
        take(w, EXCLUSIVE, low);
        word_fetch(w, low, 0, MPI_SUM, 1);
        take(w, EXCLUSIVE, high);
        word_add(w, high, 0, &one);
        give_back(w, EXCLUSIVE, high);
        give_back(w, EXCLUSIVE, low);
    }
    check_count(w, high, test_rounds(60) * ((w->ranks + 1) / 2));
    window_free(w);
}

/* Rank 0 holds one lock, and takes each other one while rank 1 waits in MPI_Win_lock_all. */
static void a_waiting_lock_all_blocks_nobody(enum flavour flavour)
{
    struct window *w = window_make(flavour, 8);
    atomic_long *flags = flags_make(w->comm);
    if (w->rank == 0) {
        take(w, EXCLUSIVE, 1);
        flags[HELD] = 1;
        flag_await(&flags[ASKING], 1);
        for (int target = 2; target <= w->ranks; target++) {
            linger();
            take(w, EXCLUSIVE, target % w->ranks);
            give_back(w, EXCLUSIVE, target % w->ranks);
        }
        flags[RELEASED] = 1;
        give_back(w, EXCLUSIVE, 1);
    } else if (w->rank == 1) {
        flag_await(&flags[HELD], 1);
        flags[ASKING] = 1;
        take(w, ALL, 0);
        check(flags[RELEASED], "MPI_Win_lock_all returned under an exclusive lock");
        give_back(w, ALL, 0);
    }
    flags_free(flags);
    window_free(w);
}

/* Rank 0 keeps MPI_Win_lock_all until rank 2 has had a shared lock that rank 1 wants for itself. */
static void a_writer_behind_lock_all_lets_readers_in(enum flavour flavour)
{
    struct window *w = window_make(flavour, 8);
    atomic_long *flags = flags_make(w->comm);
    if (w->rank == 0) {
        take(w, ALL, 0);
        flags[HELD] = 1;
        flag_await(&flags[DONE], 1);
        give_back(w, ALL, 0);
    } else if (w->rank == 1) {
        flag_await(&flags[HELD], 1);
        flags[ASKING] = 1;
        take(w, EXCLUSIVE, 2);
        check(flags[DONE], "an exclusive lock was granted under MPI_Win_lock_all");
        give_back(w, EXCLUSIVE, 2);
    } else if (w->rank == 2) {
        flag_await(&flags[ASKING], 1);
        linger();
        take(w, SHARED, 2);
        give_back(w, SHARED, 2);
        flags[DONE] = 1;
    }
    flags_free(flags);
    window_free(w);
}

/* A rank that loses its core for long misses turns, so this allows for a few. */
static void writers_take_turns(enum flavour flavour)
{
    enum {
        TURNS_EACH = 60
    };
    struct window *w = window_make(flavour, 8);
    int64_t total = (int64_t)TURNS_EACH * (w->ranks - 1), seen = 0, turns = 0;
    greet_everyone(w->comm);
    for (; w->rank && seen < total; turns++) {
        take(w, EXCLUSIVE, 0);
        seen = word_fetch(w, 0, 0, MPI_SUM, 1);
        usleep(200);
        give_back(w, EXCLUSIVE, 0);
    }
    check(!w->rank || turns >= TURNS_EACH / 2, "%lld turns of a fair %d", (long long)turns,
          TURNS_EACH);
    window_free(w);
}

/* Ranks 0 and 2 share a node, and rank 1 has asked by message when rank 0 leaves MPI. */
static void a_far_waiter_does_not_block_the_node(enum flavour flavour)
{
    struct window *w = window_make(flavour, 8);
    atomic_long *flags = flags_make(w->comm);
    greet_everyone(w->comm);
    if (w->rank == 0) {
        flag_await(&flags[ASKING], 1);
        for (int i = 0; i < 10; i++)
            linger();
        flags[OUTSIDE] = 1;
        require(flag_await_outside_mpi(&flags[DONE], 1), "the node waits for the far rank");
    } else if (w->rank == 1) {
        flag_await(&flags[HELD], 1);
        flags[ASKING] = 1;
        take(w, EXCLUSIVE, 0);
        check_equal(word_fetch(w, 0, 0, MPI_SUM, 1), 100);
        give_back(w, EXCLUSIVE, 0);
    } else if (w->rank == 2) {
        take(w, EXCLUSIVE, 0);
        flags[HELD] = 1;
        flag_await(&flags[OUTSIDE], 1);
        for (int i = 0; i < 100; i++) {
            give_back(w, EXCLUSIVE, 0);
            take(w, EXCLUSIVE, 0);
            word_add(w, 0, 0, &one);
        }
        give_back(w, EXCLUSIVE, 0);
        flags[DONE] = 1;
    }
    flags_free(flags);
    window_free(w);
}

/* Rank 0 opens an epoch while all other ranks are outside MPI, and then uses it on the last. */
static void check_opens_alone(struct window *w, lock_kind kind, int assertion)
{
    atomic_long *flags = flags_make(w->comm);
    int target = w->ranks - 1;
    if (w->rank == 0) {
        flag_await(&flags[OUTSIDE], w->ranks - 1);
        if (kind == ALL)
            MPI_Win_lock_all(assertion, w->win);
        else
            MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, assertion, w->win);
        flags[HELD] = 1;
        word_add(w, target, 0, &one);
        give_back(w, kind, target);
    } else {
        flags[OUTSIDE]++;
        require(flag_await_outside_mpi(&flags[HELD], 1), "the epoch waits for another rank");
    }
    check_count(w, target, 1);
    flags_free(flags);
    window_free(w);
}

static void nocheck_asks_nobody(enum flavour flavour)
{
    check_opens_alone(window_make(flavour, 8), EXCLUSIVE, MPI_MODE_NOCHECK);
    check_opens_alone(window_make(flavour, 8), ALL, MPI_MODE_NOCHECK);
}

/* For the message route. */
static void lazy_by_hint(enum flavour flavour)
{
    struct window_spec spec = {flavour, 8, .info = info_of("rdmax_lazy_locks", "true", NULL)};
    struct window *w = window_make_with(spec);
    MPI_Info_free(&spec.info);
    check_info(w->win, "rdmax_lazy_locks", "true");
    check_opens_alone(w, EXCLUSIVE, 0);
}

/* For a job with osc_rdmax_lazy_locks, and with osc_rdmax_locking_mode at on_demand. */
static void lazy_by_parameters(enum flavour flavour)
{
    check_opens_alone(window_make(flavour, 8), EXCLUSIVE, 0);
    check_opens_alone(window_make(flavour, 8), ALL, 0);
}

int main(int argc, char **argv)
{
    const unsigned across_nodes = ON_ALL & ~ON_SHARED;
    const struct scenario scenarios[] = {
        SCENARIO(held_on_return, ON_CREATED | ON_ALLOCATED),
        SCENARIO(ordered_across_windows, across_nodes),
        SCENARIO(lock_all_among_ordered_writers, across_nodes),
        SCENARIO(a_waiting_lock_all_blocks_nobody, across_nodes),
        SCENARIO(a_writer_behind_lock_all_lets_readers_in, across_nodes),
        SCENARIO(nocheck_asks_nobody, ON_ALLOCATED),
        SCENARIO(writers_take_turns, ON_ALLOCATED | IF_NAMED),
        SCENARIO(a_far_waiter_does_not_block_the_node, ON_ALLOCATED | IF_NAMED),
        SCENARIO(lazy_by_hint, ON_ALLOCATED | IF_NAMED),
        SCENARIO(lazy_by_parameters, ON_ALLOCATED | IF_NAMED),
    };
    test_start(&argc, &argv);
    require(world_ranks >= 3, "this test needs 3 ranks");
    return test_run(argc, argv, scenarios, LENGTH(scenarios));
}
