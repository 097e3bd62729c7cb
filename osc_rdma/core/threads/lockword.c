#include "core/threads/lockword.h"

enum {
    PHASE_SHIFT = 23, /* `open` and `joining` count up together */
    PHASE_MASK = 31,
    ABSENCE_SHIFT = 28,
    TOP_LEVEL = 15,
    SERVING_SHIFT = 32,
    NEXT_SHIFT = 48,
    TICKET_MASK = (1 << 16) - 1,
    /* A waiter looks at the word at least this often before it acts out of turn. On a slow network
     * the first waiter needs a few round trips, however long they take. */
    FEWEST_LOOKS = 4
};

#define SHARERS (RX_LOCK_WRITER - 1)
#define HOLDERS ((UINT64_C(1) << PHASE_SHIFT) - 1)
#define OPEN (UINT64_C(1) << PHASE_SHIFT)
#define PHASE ((uint64_t)PHASE_MASK << PHASE_SHIFT)
#define ABSENCE ((uint64_t)TOP_LEVEL << ABSENCE_SHIFT)
#define SERVING ((uint64_t)TICKET_MASK << SERVING_SHIFT)

static uint32_t serving(uint64_t word)
{
    return (word >> SERVING_SHIFT) & TICKET_MASK;
}

static unsigned joining_level(uint64_t word)
{
    return (word & PHASE) >> (PHASE_SHIFT + 1);
}

static unsigned absence_level(uint64_t word)
{
    return (word & ABSENCE) >> ABSENCE_SHIFT;
}

/* How many waiters stand before a ticket. */
static uint32_t place_of(uint64_t word, uint32_t ticket)
{
    return (ticket - serving(word)) & TICKET_MASK;
}

static uint32_t waiters(uint64_t word)
{
    return place_of(word, (uint32_t)(word >> NEXT_SHIFT));
}

/* The word without the first waiter's ticket. An empty queue is all zeros, since that is what a
 * rank guesses before it has seen the word. */
static uint64_t without_first(uint64_t word)
{
    if (waiters(word) == 1)
        return word & HOLDERS;
    return (word & ~SERVING) | (uint64_t)((serving(word) + 1) & TICKET_MASK) << SERVING_SHIFT;
}

/* The word without this attempt's ticket. One in the middle of the queue cannot be returned, and is
 * passed over when its turn comes. */
static uint64_t without_us(uint64_t word, const rx_lock_attempt *attempt)
{
    uint32_t place = place_of(word, attempt->ticket);
    if (attempt->absences >= absence_level(word))
        word &= ~ABSENCE;
    if (!attempt->queued || (place && place != waiters(word) - 1))
        return word;
    return place ? word - RX_LOCK_TICKET : without_first(word);
}

static bool admits(uint64_t word, uint64_t holder)
{
    if (word & RX_LOCK_WRITER)
        return false;
    return !(word & SHARERS) || (holder != RX_LOCK_WRITER && !((word ^ holder) & RX_LOCK_SIDE));
}

/* What a waiter would do out of turn, if the word stayed as it is for long enough. */
typedef enum {
    NOTHING,
    JOIN,
    PASS_OVER,
    CLOSE
} remedy;

static remedy remedy_for(const rx_lock_attempt *attempt, uint64_t word)
{
    if (admits(word, attempt->holder))
        return word & SHARERS ? JOIN : PASS_OVER;
    return attempt->queued && word & OPEN ? CLOSE : NOTHING;
}

static bool is_due(rx_lock_attempt *attempt, remedy wanted, uint64_t word, uint64_t now)
{
    uint64_t reason = (word & (SERVING | PHASE)) | wanted;
    if (!attempt->looks++ || attempt->reason != reason) {
        attempt->saw_queue_move |= attempt->looks > 1 && serving(attempt->reason) != serving(word);
        attempt->passing &= wanted == PASS_OVER;
        attempt->reason = reason;
        attempt->since = now;
        attempt->looks = 1;
    }
    uint64_t patience = attempt->passing ? RX_LOCK_MOMENT : RX_LOCK_PATIENCE;
    unsigned level = wanted == PASS_OVER ? absence_level(word) : joining_level(word);
    return wanted && attempt->looks > FEWEST_LOOKS && now - attempt->since >= patience << 2 * level;
}

static rx_lock_step take(const rx_lock_attempt *attempt, uint64_t word, uint64_t *desired)
{
    if (!(word & SHARERS))
        word &= ~PHASE;
    *desired = (without_us(word, attempt) & ~RX_LOCK_SIDE) + attempt->holder;
    RX_ASSERT(rx_lock_is_held(*desired, attempt->holder));
    return RX_LOCK_TAKE;
}

static rx_lock_step begin_queue(rx_lock_attempt *attempt, uint64_t seen, uint64_t now,
                                uint64_t *desired)
{
    uint64_t ticket = (now + rx_address(attempt)) * UINT64_C(0x9e3779b97f4a7c15) >> NEXT_SHIFT;
    *desired = (seen & HOLDERS) + (ticket << SERVING_SHIFT) + (ticket + 1) * RX_LOCK_TICKET;
    attempt->ticket = (uint32_t)ticket;
    attempt->queued = attempt->began_queue = true;
    return RX_LOCK_SWAP;
}

static rx_lock_step wait_in_line(rx_lock_attempt *attempt, bool may_join, uint64_t seen,
                                 uint64_t now, uint64_t *desired)
{
    if (now >= attempt->deadline) {
        *desired = without_us(seen, attempt);
        return *desired == seen ? RX_LOCK_GIVE_UP : RX_LOCK_SWAP;
    }
    if (attempt->queued && attempt->absences > absence_level(seen)) {
        *desired = (seen & ~ABSENCE) | (uint64_t)attempt->absences << ABSENCE_SHIFT;
        return RX_LOCK_SWAP;
    }
    /* An attempt that may end without its turn takes no ticket, so that the queue does not fill
     * with unused ones. */
    bool may_leave = (may_join && !attempt->saw_queue_move) ||
                     (attempt->timeout && attempt->timeout < RX_LOCK_MOMENT);
    if (attempt->queued || may_leave)
        return RX_LOCK_WAIT;
    /* An existing queue is joined by an addition, which cannot fail. A compare-and-swap could fail
     * again and again. */
    return waiters(seen) || attempt->began_queue ? RX_LOCK_QUEUE
                                                 : begin_queue(attempt, seen, now, desired);
}

rx_lock_step rx_lock_next(rx_lock_attempt *attempt, uint64_t seen, uint64_t now, uint64_t *desired)
{
    if (!attempt->deadline)
        attempt->deadline = attempt->timeout ? now + attempt->timeout : UINT64_MAX;
    if (attempt->queued && place_of(seen, attempt->ticket) >= waiters(seen)) {
        attempt->queued = false;
        attempt->absences += !attempt->began_queue && attempt->absences < TOP_LEVEL;
    }
    attempt->began_queue &= !attempt->queued;
    bool our_turn = attempt->queued ? !place_of(seen, attempt->ticket) : !waiters(seen);
    remedy wanted = remedy_for(attempt, seen);
    if (admits(seen, attempt->holder) &&
        (our_turn || attempt->barges || (wanted == JOIN && seen & OPEN)))
        return take(attempt, seen, desired);
    if (!is_due(attempt, wanted, seen, now))
        return wait_in_line(attempt, wanted == JOIN, seen, now, desired);
    if (wanted == JOIN)
        return take(attempt, seen | OPEN, desired);
    attempt->passing = wanted == PASS_OVER;
    if (wanted == PASS_OVER)
        *desired = without_first(seen);
    else
        *desired = joining_level(seen) < TOP_LEVEL ? seen + OPEN : seen - OPEN;
    return RX_LOCK_SWAP;
}

void rx_lock_queued(rx_lock_attempt *attempt, uint64_t old)
{
    attempt->queued = true;
    attempt->began_queue = false;
    attempt->ticket = (uint32_t)(old >> NEXT_SHIFT);
}

rx_lock_step rx_lock_try(rx_word *word, rx_lock_attempt *attempt, uint64_t now)
{
    for (;;) {
        uint64_t seen = atomic_load_explicit(word, memory_order_relaxed), desired;
        rx_lock_step step = rx_lock_next(attempt, seen, now, &desired);
        if (step == RX_LOCK_WAIT || step == RX_LOCK_GIVE_UP)
            return step;
        if (step == RX_LOCK_QUEUE)
            rx_lock_queued(attempt, atomic_fetch_add(word, RX_LOCK_TICKET));
        else if (atomic_compare_exchange_strong(word, &seen, desired) && step == RX_LOCK_TAKE)
            return step;
    }
}
