#include "core/lockword.h"

enum {
    SERVING_SHIFT = 24,
    NEXT_SHIFT = 44,
    TICKET_MASK = (1 << 20) - 1,
    /* On a slow network the first waiter needs a few round trips, however long they take. */
    FEWEST_LOOKS = 4
};

#define SHARERS (RX_LOCK_WRITER - 1)
#define HOLDERS ((UINT64_C(1) << SERVING_SHIFT) - 1)

static uint32_t serving(uint64_t word)
{
    return (word >> SERVING_SHIFT) & TICKET_MASK;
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

/* An empty queue is all zeros, which is what a rank guesses before it has seen the word. */
static uint64_t without_first(uint64_t word)
{
    if (waiters(word) == 1)
        return word & HOLDERS;
    uint64_t others = word & ~((uint64_t)TICKET_MASK << SERVING_SHIFT);
    return others | (uint64_t)((serving(word) + 1) & TICKET_MASK) << SERVING_SHIFT;
}

/* A ticket in the middle of the queue cannot be returned, and is passed over in its turn. */
static uint64_t without_ticket(uint64_t word, const rx_lock_attempt *attempt)
{
    uint32_t place = place_of(word, attempt->ticket);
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

/* Whether the first waiter has kept us from an open lock for too long. */
static bool is_overdue(rx_lock_attempt *attempt, uint64_t word, uint64_t now)
{
    if (!attempt->looks++ || attempt->first != serving(word)) {
        attempt->passing &= attempt->looks > 1;
        attempt->first = serving(word);
        attempt->open_since = now;
        attempt->looks = 1;
    }
    return attempt->looks > FEWEST_LOOKS &&
           now - attempt->open_since >=
               (attempt->passing && !(word & SHARERS) ? RX_LOCK_MOMENT : RX_LOCK_PATIENCE);
}

rx_lock_step rx_lock_next(rx_lock_attempt *attempt, uint64_t seen, uint64_t now, uint64_t *desired)
{
    if (!attempt->deadline)
        attempt->deadline = attempt->timeout ? now + attempt->timeout : UINT64_MAX;
    if (place_of(seen, attempt->ticket) >= waiters(seen))
        attempt->queued = false;
    bool open = admits(seen, attempt->holder);
    bool our_turn = attempt->queued ? !place_of(seen, attempt->ticket) : !waiters(seen);
    if (!open)
        attempt->looks = 0;
    bool overdue = open && !our_turn && is_overdue(attempt, seen, now);

    if (open && (our_turn || attempt->barges || (overdue && seen & SHARERS))) {
        *desired = (without_ticket(seen, attempt) & ~RX_LOCK_SIDE) + attempt->holder;
        RX_ASSERT(rx_lock_is_held(*desired, attempt->holder));
        return RX_LOCK_TAKE;
    }
    if (overdue) {
        attempt->passing = true;
        *desired = without_first(seen);
        return RX_LOCK_SWAP;
    }
    if (now >= attempt->deadline) {
        *desired = without_ticket(seen, attempt);
        return *desired == seen ? RX_LOCK_GIVE_UP : RX_LOCK_SWAP;
    }
    /* Those who may never use a ticket take none, so that the queue does not fill with dead ones.
     */
    bool may_leave =
        (open && seen & SHARERS) || (attempt->timeout && attempt->timeout < RX_LOCK_MOMENT);
    return attempt->queued || may_leave ? RX_LOCK_WAIT : RX_LOCK_QUEUE;
}

void rx_lock_queued(rx_lock_attempt *attempt, uint64_t old)
{
    attempt->queued = true;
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
