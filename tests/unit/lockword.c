/* The lock word: exclusion, order, and the two ways round a waiter. Time is the test's own. */
#include "core/threads/lockword.h"

#include <sched.h>

#include "check.h"

static rx_word word;
static uint64_t now = 1;

static rx_lock_attempt as(uint64_t holder)
{
    return (rx_lock_attempt){.holder = holder};
}

static rx_lock_attempt reader(void)
{
    return as(RX_LOCK_READER);
}

static rx_lock_attempt writer(void)
{
    return as(RX_LOCK_WRITER);
}

/* Tries ten times over some nanoseconds, and gives the last step. */
static rx_lock_step try_for(rx_lock_attempt *attempt, uint64_t span)
{
    rx_lock_step step = rx_lock_try(&word, attempt, now);
    for (int i = 0; i < 10 && step == RX_LOCK_WAIT; i++)
        step = rx_lock_try(&word, attempt, now += span / 10);
    return step;
}

static bool gets_lock_within(rx_lock_attempt *attempt, uint64_t span)
{
    return try_for(attempt, span) == RX_LOCK_TAKE;
}

static void unlock(const rx_lock_attempt *attempt)
{
    word -= rx_lock_share(attempt->holder);
}

static void readers_share_and_a_writer_waits_for_the_last(void)
{
    rx_lock_attempt first = reader(), third = writer();
    CHECK(gets_lock_within(&first, 0) && rx_lock_take_at_once(&word, RX_LOCK_READER));
    CHECK(!rx_lock_take_at_once(&word, RX_LOCK_WRITER));
    CHECK(!gets_lock_within(&third, 100 * (uint64_t)RX_LOCK_PATIENCE));
    unlock(&first);
    CHECK(!gets_lock_within(&third, 100 * (uint64_t)RX_LOCK_PATIENCE));
    word -= RX_LOCK_READER;
    CHECK(gets_lock_within(&third, 0));
    unlock(&third);
    CHECK_EQUAL(word, 0);
}

/* The tickets start near their end, so that they wrap. */
static void waiters_are_served_in_order(void)
{
    enum {
        WAITERS = 6
    };
    uint64_t first_ticket = (1 << 16) - random_below(WAITERS) - 1;
    rx_lock_attempt holder = writer(), waiters[WAITERS] = {writer()};
    CHECK(gets_lock_within(&holder, 0));
    word += first_ticket * (RX_LOCK_TICKET + (RX_LOCK_TICKET >> 16));
    rx_lock_queued(&waiters[0], atomic_fetch_add(&word, RX_LOCK_TICKET));
    for (int i = 1; i < WAITERS; i++) {
        waiters[i] = i % 2 ? reader() : writer();
        CHECK(!gets_lock_within(&waiters[i], RX_LOCK_PATIENCE));
    }
    unlock(&holder);
    for (int i = 0; i < WAITERS; i++) {
        CHECK(!rx_lock_take_at_once(&word, RX_LOCK_READER));
        for (int later = WAITERS - 1; later > i; later--)
            CHECK(!gets_lock_within(&waiters[later], RX_LOCK_PATIENCE / 10));
        CHECK(gets_lock_within(&waiters[i], 0));
        unlock(&waiters[i]);
    }
    CHECK_EQUAL(word, 0);
}

static void absent_waiters_are_passed_over_and_come_back(void)
{
    rx_lock_attempt holder = writer(), absent[2] = {writer(), reader()}, present = writer();
    CHECK(gets_lock_within(&holder, 0));
    CHECK(!gets_lock_within(&absent[0], 0) && !gets_lock_within(&absent[1], 0));
    unlock(&holder);
    CHECK(!gets_lock_within(&present, RX_LOCK_PATIENCE - 10));
    CHECK(!gets_lock_within(&present, RX_LOCK_MOMENT / 2));
    CHECK(gets_lock_within(&present, RX_LOCK_MOMENT));
    CHECK(!gets_lock_within(&absent[1], 0) && !gets_lock_within(&absent[0], 0));
    unlock(&present);
    for (int i = 1; i >= 0; i--) {
        CHECK(gets_lock_within(&absent[i], 0));
        unlock(&absent[i]);
    }
    CHECK_EQUAL(word, 0);
}

/* The reader that holds the lock may be waiting for the one that comes. */
static void a_waiting_writer_delays_a_reader_but_does_not_block_it(void)
{
    rx_lock_attempt holder = reader(), waiter = writer(), late = reader();
    CHECK(gets_lock_within(&holder, 0) && !gets_lock_within(&waiter, 0));
    CHECK(!gets_lock_within(&late, RX_LOCK_PATIENCE - 10) && gets_lock_within(&late, 100));
    unlock(&holder);
    unlock(&late);
    CHECK(gets_lock_within(&waiter, 0));
    unlock(&waiter);
    CHECK_EQUAL(word, 0);
}

/* Each reader would stay for ten times the first patience, and asks again as soon as it has left.
 */
static void overlapping_readers_do_not_starve_a_writer(void)
{
    const uint64_t stay = 10 * (uint64_t)RX_LOCK_PATIENCE, turn = RX_LOCK_MOMENT / 4;
    rx_lock_attempt readers[2] = {reader(), reader()}, waiter = writer();
    uint64_t leaves[2] = {now + stay / 2, now + stay}, end = now + 10 * stay;
    CHECK(gets_lock_within(&readers[0], 0) && gets_lock_within(&readers[1], 0));
    for (; rx_lock_try(&word, &waiter, now) != RX_LOCK_TAKE; now += turn) {
        CHECK(now < end);
        for (int i = 0; i < 2; i++) {
            if (leaves[i] && now >= leaves[i]) {
                unlock(&readers[i]);
                readers[i] = reader();
                leaves[i] = 0;
            }
            if (!leaves[i] && rx_lock_try(&word, &readers[i], now) == RX_LOCK_TAKE)
                leaves[i] = now + stay;
        }
    }
    word = 0;
}

/* The waiter looks only once in ten times the first patience. */
static void a_waiter_that_is_often_away_is_served(void)
{
    const uint64_t absence = 10 * (uint64_t)RX_LOCK_PATIENCE;
    rx_lock_attempt eager = writer(), waiter = writer();
    bool holds = gets_lock_within(&eager, 0);
    for (int looks = 0; rx_lock_try(&word, &waiter, now) != RX_LOCK_TAKE; looks++) {
        CHECK(looks < 5);
        for (uint64_t end = now + absence; now < end; now += RX_LOCK_MOMENT / 4) {
            if (holds) {
                unlock(&eager);
                eager = writer();
            }
            holds = rx_lock_try(&word, &eager, now) == RX_LOCK_TAKE;
        }
    }
    word = 0;
}

static void the_sides_of_a_global_word_exclude_each_other(void)
{
    rx_lock_attempt one = as(RX_LOCK_ANY_WRITER), other = one, nested = one, all = reader();
    nested.barges = true;
    CHECK(gets_lock_within(&one, 0) && gets_lock_within(&other, 0));
    CHECK(!rx_lock_take_at_once(&word, RX_LOCK_READER));
    CHECK(!gets_lock_within(&all, 100 * (uint64_t)RX_LOCK_PATIENCE));
    CHECK(gets_lock_within(&nested, 0));
    word -= 3 * rx_lock_share(RX_LOCK_ANY_WRITER);
    CHECK(gets_lock_within(&all, 0));
    one = as(RX_LOCK_ANY_WRITER);
    one.timeout = RX_LOCK_PATIENCE;
    CHECK_EQUAL(try_for(&one, 100 * (uint64_t)RX_LOCK_PATIENCE), RX_LOCK_GIVE_UP);
    unlock(&all);
    CHECK_EQUAL(word, 0);
}

static void an_attempt_that_gives_up_returns_its_ticket(void)
{
    rx_lock_attempt holder = writer(), waiter = writer(), timed = reader();
    timed.timeout = one_in(2) ? RX_LOCK_MOMENT / 2 : RX_LOCK_PATIENCE;
    CHECK(gets_lock_within(&holder, 0) && !gets_lock_within(&waiter, 0));
    uint64_t before = word;
    CHECK_EQUAL(try_for(&timed, timed.timeout - 10), RX_LOCK_WAIT);
    CHECK_EQUAL(try_for(&timed, 100), RX_LOCK_GIVE_UP);
    CHECK_EQUAL(word, before);
    unlock(&holder);
    CHECK(gets_lock_within(&waiter, 0));
    unlock(&waiter);
    CHECK_EQUAL(word, 0);
}

/* A rank on the rdma route, which knows the word only from its last atomic. */
typedef struct {
    rx_lock_attempt attempt;
    uint64_t seen;
    bool holds;
    unsigned rounds_left;
} remote;

static const uint64_t kinds[] = {RX_LOCK_READER, RX_LOCK_WRITER, RX_LOCK_ANY_WRITER};

static void step(remote *rank, unsigned holders[3])
{
    uint64_t holder = rank->attempt.holder, seen = rank->seen, desired = seen;
    unsigned *ours = &holders[(holder != kinds[0]) + (holder == kinds[2])];
    rx_lock_step next =
        rank->holds ? RX_LOCK_GIVE_UP : rx_lock_next(&rank->attempt, seen, now, &desired);
    if (next == RX_LOCK_GIVE_UP) {
        word -= rank->holds ? rx_lock_share(holder) : 0;
        *ours -= rank->holds;
        *rank = (remote){as(kinds[random_below(3)]), 0, false, rank->rounds_left - 1};
        rank->attempt.timeout = one_in(4) ? random_between(1, RX_LOCK_PATIENCE) : 0;
    } else if (next == RX_LOCK_QUEUE) {
        rx_lock_queued(&rank->attempt, word);
        word += RX_LOCK_TICKET;
        rank->seen = word;
    } else if (atomic_compare_exchange_strong(&word, &rank->seen, desired)) {
        rank->holds = next == RX_LOCK_TAKE;
        rank->seen = desired;
        *ours += rank->holds;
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
    unsigned holders[3] = {0}, active = RANKS;
    for (int i = 0; i < RANKS; i++)
        ranks[i] = (remote){reader(), 0, false, ROUNDS};
    for (unsigned steps = 0; active; steps++) {
        remote *rank = &ranks[random_below(RANKS)];
        if (!rank->rounds_left)
            continue;
        now += random_below(RX_LOCK_MOMENT);
        step(rank, holders);
        active -= !rank->rounds_left;
        CHECK(holders[1] <= 1 && !!holders[0] + !!holders[1] + !!holders[2] <= 1);
        CHECK(steps < MOST_STEPS);
    }
    CHECK_EQUAL(word % RX_LOCK_SIDE, 0);
    word = 0;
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
        for (uint64_t time = 1; rx_lock_try(&word, &attempt, time) != RX_LOCK_TAKE;
             time += RX_LOCK_MOMENT)
            sched_yield();
        CHECK_EQUAL(guarded[0], guarded[1]);
        for (int half = 0; attempt.holder == RX_LOCK_WRITER && half < 2; half++)
            guarded[half]++;
        unlock(&attempt);
    }
}

static void threads_exclude_each_other(void)
{
    run_threads(THREADS, write_or_read_both_halves);
    CHECK_EQUAL(guarded[0], THREADS / 2 * THREAD_ROUNDS);
    CHECK_EQUAL(word % RX_LOCK_SIDE, 0);
}

int main(void)
{
    RUN(readers_share_and_a_writer_waits_for_the_last);
    REPEAT(waiters_are_served_in_order, 20);
    RUN(absent_waiters_are_passed_over_and_come_back);
    RUN(a_waiting_writer_delays_a_reader_but_does_not_block_it);
    RUN(overlapping_readers_do_not_starve_a_writer);
    RUN(a_waiter_that_is_often_away_is_served);
    RUN(the_sides_of_a_global_word_exclude_each_other);
    REPEAT(an_attempt_that_gives_up_returns_its_ticket, 10);
    REPEAT(any_interleaving_of_stale_views_excludes_and_ends, 500);
    RUN(threads_exclude_each_other);
    return passed();
}
