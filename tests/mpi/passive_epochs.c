/* Locks exclude whom they should, and the flushes complete what they should. */
#include "support/flags.h"
#include "support/scenario.h"

#include <stdlib.h>
#include <string.h>

static const int64_t one = 1;

/* The owner uses load and store, the others get and put. */
static void exclusive_lock_guards_a_counter(enum flavour flavour)
{
    struct window *w = window_make(flavour, sizeof(int64_t));
    long rounds = test_rounds(100);
    int owner = w->ranks - 1;
    for (long i = 0; i < rounds; i++) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, owner, 0, w->win);
        int64_t value = (w->rank == owner ? own_words(w)[0] : word_get(w, owner, 0)) + 1;
        serve_others();
        if (w->rank == owner)
            own_words(w)[0] = value;
        else
            word_put(w, owner, 0, &value);
        MPI_Win_unlock(owner, w->win);
    }
    window_barrier(w);
    check_equal(own_words(w)[0], w->rank == owner ? rounds * w->ranks : 0);
    window_free(w);
}

static void readers_see_whole_writes(enum flavour flavour)
{
    struct window *w = window_make(flavour, 2 * sizeof(int64_t));
    for (long round = 0; round < test_rounds(30); round++) {
        int64_t stamp = round * w->ranks + w->rank;
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, w->win);
        word_put(w, 0, 0, &stamp);
        MPI_Win_flush(0, w->win);
        serve_others();
        word_put(w, 0, 1, &stamp);
        MPI_Win_unlock(0, w->win);

        MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, w->win);
        stamp = word_get(w, 0, 0);
        check_equal(word_get(w, 0, 1), stamp);
        MPI_Win_unlock(0, w->win);

        MPI_Win_lock_all(0, w->win);
        stamp = word_get(w, 0, 1);
        check_equal(word_get(w, 0, 0), stamp);
        MPI_Win_unlock_all(w->win);
    }
    window_free(w);
}

static void hold_against(const struct window *w, int holder, int held, int wanted)
{
    enum {
        HELD,
        ASKING,
        ADMITTED
    };
    atomic_long *flags = flags_make(w->comm);
    test_case("rank %d holds lock type %d on rank 0 against type %d", holder, held, wanted);
    if (w->rank == holder) {
        MPI_Win_lock(held, 0, 0, w->win);
        int64_t before = word_get(w, 0, 0);
        flags[HELD] = 1;
        flag_await(&flags[ASKING], w->ranks - 1);
        linger();
        check_equal(flags[ADMITTED], 0);
        check_equal(word_get(w, 0, 0), before);
        MPI_Win_unlock(0, w->win);
    } else {
        flag_await(&flags[HELD], 1);
        flags[ASKING]++;
        MPI_Win_lock(wanted, 0, 0, w->win);
        word_add(w, 0, 0, &one);
        MPI_Win_unlock(0, w->win);
        flags[ADMITTED]++;
    }
    flag_await(&flags[ADMITTED], w->ranks - 1);
    flags_free(flags);
}

static void a_holder_keeps_others_out(enum flavour flavour)
{
    struct window *w = window_make(flavour, sizeof(int64_t));
    hold_against(w, 0, MPI_LOCK_EXCLUSIVE, MPI_LOCK_SHARED);
    hold_against(w, w->ranks - 1, MPI_LOCK_EXCLUSIVE, MPI_LOCK_EXCLUSIVE);
    hold_against(w, w->ranks - 1, MPI_LOCK_SHARED, MPI_LOCK_EXCLUSIVE);
    check_equal(own_words(w)[0], w->rank == 0 ? 3 * (w->ranks - 1) : 0);
    window_free(w);
}

/* Rank 0 keeps its shared lock until the other readers have had theirs, while rank 1 waits for an
 * exclusive one. */
static void a_waiting_writer_lets_readers_in(enum flavour flavour)
{
    enum {
        HELD,
        ASKING,
        READERS
    };
    struct window *w = window_make(flavour, sizeof(int64_t));
    atomic_long *flags = flags_make(w->comm);
    int target = w->ranks - 1;
    if (w->rank == 0) {
        MPI_Win_lock(MPI_LOCK_SHARED, target, 0, w->win);
        check_equal(word_get(w, target, 0), 0);
        flags[HELD] = 1;
        flag_await(&flags[READERS], w->ranks - 2);
    } else if (w->rank == 1) {
        flag_await(&flags[HELD], 1);
        flags[ASKING] = 1;
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, w->win);
        word_put(w, target, 0, &one);
    } else {
        flag_await(&flags[ASKING], 1);
        linger();
        MPI_Win_lock(MPI_LOCK_SHARED, target, 0, w->win);
        check_equal(word_get(w, target, 0), 0);
        flags[READERS]++;
    }
    MPI_Win_unlock(target, w->win);
    flags_free(flags);
    window_free(w);
}

/* A lock on memory that the holder can load from cannot wait for a first operation. */
static void lock_guards_loads_and_stores(enum flavour flavour)
{
    struct window *w = window_make(flavour, sizeof(int64_t));
    long rounds = test_rounds(100);
    int64_t *counter;
    MPI_Aint size;
    int unit;
    MPI_Win_shared_query(w->win, 0, &size, &unit, &counter);
    for (long i = 0; i < rounds; i++) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, w->win);
        int64_t value = *counter;
        serve_others();
        *counter = value + 1;
        MPI_Win_unlock(0, w->win);
    }
    window_barrier(w);
    check_equal(*counter, rounds * w->ranks);
    window_free(w);
}

static void unchecked_locks(enum flavour flavour)
{
    struct window *w = window_make(flavour, sizeof(int64_t));
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, w->next, MPI_MODE_NOCHECK, w->win);
    word_add(w, w->next, 0, &one);
    MPI_Win_unlock(w->next, w->win);
    window_barrier(w);
    MPI_Win_lock_all(MPI_MODE_NOCHECK, w->win);
    for (int target = 0; target < w->ranks; target++)
        word_add(w, target, 0, &one);
    MPI_Win_unlock_all(w->win);
    window_barrier(w);
    /* Releasing a lock that was never taken would spoil this one. */
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, w->next, 0, w->win);
    check_equal(word_get(w, w->next, 0), 1 + w->ranks);
    MPI_Win_unlock(w->next, w->win);
    window_free(w);
}

enum completion {
    FLUSH,
    FLUSH_ALL,
    FLUSH_LOCAL,
    FLUSH_LOCAL_ALL,
    COMPLETIONS
};

static void complete_all(const struct window *w, enum completion how)
{
    if (how == FLUSH_ALL)
        MPI_Win_flush_all(w->win);
    if (how == FLUSH_LOCAL_ALL)
        MPI_Win_flush_local_all(w->win);
    for (int target = 0; target < w->ranks; target++) {
        if (how == FLUSH)
            MPI_Win_flush(target, w->win);
        if (how == FLUSH_LOCAL)
            MPI_Win_flush_local(target, w->win);
    }
}

/* Rank 0 writes to all, then reads from all. Targets learn of the flush outside MPI, and look at
 * once. After a local flush the origin spoils its buffer, and only then flushes in full. */
static void flush_round(const struct window *w, enum completion how, size_t size)
{
    atomic_long *flushed = flags_make(w->comm);
    char *buffer = test_alloc(size * (size_t)w->ranks);
    uint64_t seed = size + how;
    int count = (int)size;
    if (w->rank == 0) {
        fill_pattern(buffer, size, seed);
        for (int to = 0; to < w->ranks; to++)
            MPI_Put(buffer, count, MPI_BYTE, to, window_disp(w, to, 0), count, MPI_BYTE, w->win);
        complete_all(w, how);
        if (how == FLUSH_LOCAL || how == FLUSH_LOCAL_ALL) {
            memset(buffer, 0, size);
            complete_all(w, FLUSH);
        }
        *flushed = 1;
    }
    flag_await(flushed, 1);
    check_pattern(w->base, size, seed);
    if (w->rank == 0) {
        memset(buffer, 0, size);
        for (int from = 0; from < w->ranks; from++)
            MPI_Get(buffer + (size_t)from * size, count, MPI_BYTE, from, window_disp(w, from, 0),
                    count, MPI_BYTE, w->win);
        complete_all(w, how);
        for (int from = 0; from < w->ranks; from++)
            check_pattern(buffer + (size_t)from * size, size, seed);
    }
    window_barrier(w);
    free(buffer);
    flags_free(flushed);
}

static void flush_rounds(const struct window *w, const char *epoch)
{
    static const char *const names[] = {"flush", "flush_all", "flush_local", "flush_local_all"};
    for (enum completion how = 0; how < COMPLETIONS; how++) {
        test_case("%s inside %s", names[how], epoch);
        flush_round(w, how, 8);
        flush_round(w, how, w->size);
    }
}

static void flushes_inside_lock_all(enum flavour flavour)
{
    struct window *w = window_make(flavour, (size_t)test_rounds(300000));
    MPI_Win_lock_all(0, w->win);
    flush_rounds(w, "lock_all");
    MPI_Win_unlock_all(w->win);
    window_free(w);
}

static void flushes_inside_single_locks(enum flavour flavour)
{
    struct window *w = window_make(flavour, (size_t)test_rounds(300000));
    for (int target = 0; target < w->ranks && w->rank == 0; target++)
        MPI_Win_lock(target % 2 ? MPI_LOCK_EXCLUSIVE : MPI_LOCK_SHARED, target, 0, w->win);
    flush_rounds(w, "locks on single targets");
    for (int target = 0; target < w->ranks && w->rank == 0; target++)
        MPI_Win_unlock(target, w->win);
    window_free(w);
}

/* The owner overwrites its memory once it has the lock, while large replies may be leaving. */
static void unlock_waits_for_replies(enum flavour flavour)
{
    struct window *w = window_make(flavour, (size_t)test_rounds(2 * MIB));
    char *got = test_alloc(w->size);
    int count = (int)w->size;
    for (int round = 1; round <= 6; round++) {
        MPI_Win_lock(w->rank == 0 ? MPI_LOCK_EXCLUSIVE : MPI_LOCK_SHARED, 0, 0, w->win);
        if (w->rank == 0)
            memset(w->base, round, w->size);
        else
            MPI_Get(got, count, MPI_BYTE, 0, window_disp(w, 0, 0), count, MPI_BYTE, w->win);
        MPI_Win_unlock(0, w->win);
        check_bytes(got + 1, got, w->size - 1);
        serve_others();
    }
    free(got);
    window_free(w);
}

int main(int argc, char **argv)
{
    const struct scenario scenarios[] = {
        SCENARIO(exclusive_lock_guards_a_counter, ON_ALL),
        SCENARIO(readers_see_whole_writes, ON_ALL),
        SCENARIO(a_holder_keeps_others_out, ON_ALL),
        SCENARIO(a_waiting_writer_lets_readers_in, ON_ALL),
        SCENARIO(lock_guards_loads_and_stores, ON_SHARED),
        SCENARIO(unchecked_locks, ON_ALL),
        SCENARIO(flushes_inside_lock_all, ON_ALL),
        SCENARIO(flushes_inside_single_locks, ON_ALL),
        SCENARIO(unlock_waits_for_replies, ON_ALL),
    };
    test_start(&argc, &argv);
    return test_run(argc, argv, scenarios, LENGTH(scenarios));
}
