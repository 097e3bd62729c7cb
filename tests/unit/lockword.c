/* The window lock's word: exclusion, and its two promises of fairness. */
#include "core/lockword.h"

#include <sched.h>

#include "check.h"

static rx_word word;

static rx_lock_attempt reader(void)
{
    return (rx_lock_attempt){.holder = RX_LOCK_READER};
}

static rx_lock_attempt writer(void)
{
    return (rx_lock_attempt){.holder = RX_LOCK_WRITER};
}

static bool gets_lock_within(rx_lock_attempt *attempt, unsigned tries)
{
    while (tries--) {
        if (rx_lock_try(&word, attempt))
            return true;
    }
    return false;
}

static void readers_share_and_a_writer_waits_for_the_last(void)
{
    rx_lock_attempt first = reader(), second = reader(), third = writer();
    CHECK(gets_lock_within(&first, 1) && gets_lock_within(&second, 1));
    CHECK(!gets_lock_within(&third, 1000));
    word -= RX_LOCK_READER;
    CHECK(!gets_lock_within(&third, 1000));
    word -= RX_LOCK_READER;
    CHECK(gets_lock_within(&third, 1));
    word -= RX_LOCK_WRITER;
    CHECK_EQUAL(word, 0);
}

static void a_newcomer_lets_a_waiter_go_first(void)
{
    rx_lock_attempt holder = writer(), waiter = one_in(2) ? reader() : writer(), late = writer();
    CHECK(gets_lock_within(&holder, 1) && !gets_lock_within(&waiter, 1));
    word -= RX_LOCK_WRITER;
    CHECK(!gets_lock_within(&late, RX_LOCK_PATIENCE));
    CHECK(gets_lock_within(&waiter, 1));
    word -= waiter.holder;
    CHECK_EQUAL(word, 0);
}

/* The reader that holds the lock may be waiting for the one that comes. */
static void a_waiting_writer_delays_a_reader_but_does_not_block_it(void)
{
    rx_lock_attempt holder = reader(), waiter = writer(), late = reader();
    CHECK(gets_lock_within(&holder, 1) && !gets_lock_within(&waiter, 1));
    CHECK(!gets_lock_within(&late, RX_LOCK_PATIENCE) && gets_lock_within(&late, 1));
    word -= 2 * RX_LOCK_READER;
    CHECK(gets_lock_within(&waiter, 1));
    word -= RX_LOCK_WRITER;
    CHECK_EQUAL(word, 0);
}

/* A rank on the rdma route, which knows the word only from its last compare-and-swap. */
typedef struct {
    rx_lock_attempt attempt;
    uint64_t seen;
    bool holds;
    unsigned rounds_left;
} remote;

static void step(remote *rank, unsigned *readers, unsigned *writers)
{
    unsigned *holders = rank->attempt.holder == RX_LOCK_WRITER ? writers : readers;
    if (rank->holds) {
        word -= rank->attempt.holder;
        --*holders;
        *rank = (remote){one_in(2) ? reader() : writer(), 0, false, rank->rounds_left - 1};
        return;
    }
    uint64_t seen = rank->seen, proposed = rx_lock_propose(&rank->attempt, seen);
    if (atomic_compare_exchange_strong(&word, &rank->seen, proposed)) {
        rank->holds = rx_lock_swapped(&rank->attempt, seen, proposed);
        rank->seen = proposed;
        *holders += rank->holds;
    }
}

static void any_interleaving_of_stale_views_excludes_and_ends(void)
{
    enum {
        RANKS = 5,
        ROUNDS = 20,
        MOST_STEPS = 100000
    };
    remote ranks[RANKS];
    unsigned readers = 0, writers = 0, active = RANKS;
    for (int i = 0; i < RANKS; i++)
        ranks[i] = (remote){reader(), 0, false, ROUNDS};
    for (unsigned steps = 0; active; steps++) {
        remote *rank = &ranks[random_below(RANKS)];
        if (!rank->rounds_left)
            continue;
        step(rank, &readers, &writers);
        active -= !rank->rounds_left;
        CHECK(writers == 0 || (writers == 1 && readers == 0));
        CHECK(steps < MOST_STEPS);
    }
    CHECK_EQUAL(word, 0);
}

enum {
    THREADS = 4,
    THREAD_ROUNDS = 20000
};
static volatile uint64_t guarded[2];

static void write_or_read_both_halves(unsigned thread)
{
    for (int round = 0; round < THREAD_ROUNDS; round++) {
        rx_lock_attempt attempt = thread % 2 ? reader() : writer();
        while (!gets_lock_within(&attempt, 100))
            sched_yield();
        CHECK_EQUAL(guarded[0], guarded[1]);
        for (int half = 0; attempt.holder == RX_LOCK_WRITER && half < 2; half++)
            guarded[half]++;
        word -= attempt.holder;
    }
}

static void threads_exclude_each_other(void)
{
    run_threads(THREADS, write_or_read_both_halves);
    CHECK_EQUAL(guarded[0], THREADS / 2 * THREAD_ROUNDS);
    CHECK_EQUAL(word, 0);
}

int main(void)
{
    RUN(readers_share_and_a_writer_waits_for_the_last);
    REPEAT(a_newcomer_lets_a_waiter_go_first, 10);
    RUN(a_waiting_writer_delays_a_reader_but_does_not_block_it);
    REPEAT(any_interleaving_of_stale_views_excludes_and_ends, 500);
    RUN(threads_exclude_each_other);
    return passed();
}
