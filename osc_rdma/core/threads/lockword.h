/* A lock as one 64-bit word, changed only by compare-and-swap and add, so that the CPU and every
 * RDMA BTL can run the same protocol. tests/protocols/lock.pml and starve.pml are its models.
 *
 *   | next ticket: 16 | ticket being served: 16 | absence: 4 | joining: 4 | open: 1 |
 *   | side: 1 | writer: 1 | sharers: 21 |
 *
 * Exclusion rests on the last three fields alone. The others only decide who goes next, so a lost
 * or stale ticket costs time and nothing else. Waiters are served in the order of their tickets,
 * with two exceptions. Each breaks a deadlock after a time, which starts at RX_LOCK_PATIENCE and
 * grows fourfold with its level, so that neither starves anybody:
 *
 * - A waiter that leaves a free lock untaken is passed over. It may be a request at a target that
 *   has left MPI. It then queues again, and raises the level of `absence` until it is served.
 * - One that could share the lock with its holders joins them, since they may be waiting for it. It
 *   sets `open`, which lets its like follow at once. After as long again, a waiter whom they keep
 *   out clears that and raises the level of `joining`, until the holders have all left.
 *
 * Each new queue starts at an arbitrary number, so that one who was passed over does not take a
 * later waiter's ticket for its own.
 *
 * Memory order: every change by a CPU is a sequentially consistent read-modify-write, so taking the
 * lock acquires what the last holder released. A look at the word is relaxed, since only the swap
 * that follows it decides. A holder that wrote by a network flushes before it releases. */
#ifndef RX_CORE_THREADS_LOCKWORD_H
#define RX_CORE_THREADS_LOCKWORD_H

#include "core/debug.h"

/* The kinds of holder. Sharers of different sides exclude each other: in the global word of a
 * two-level lock, the readers are MPI_Win_lock_all and the others hold some exclusive lock. */
#define RX_LOCK_READER UINT64_C(1)
#define RX_LOCK_WRITER (UINT64_C(1) << 21)
#define RX_LOCK_SIDE (UINT64_C(1) << 22)
#define RX_LOCK_ANY_WRITER (RX_LOCK_SIDE + RX_LOCK_READER)

/* Adding this takes a ticket. */
#define RX_LOCK_TICKET (UINT64_C(1) << 48)

/* In nanoseconds. RX_LOCK_PATIENCE outlasts a few time slices, for waiters that have to share a
 * core. Those behind a waiter that was passed over wait only RX_LOCK_MOMENT. */
enum {
    RX_LOCK_PATIENCE = 20000000,
    RX_LOCK_MOMENT = 2000000
};

/* Starts as zeros but for the first four fields, which are the caller's. */
typedef struct {
    uint64_t holder;
    uint64_t timeout; /* 0 for none. With less than RX_LOCK_MOMENT it takes no ticket */
    bool barges;      /* ignores the queue */

    bool lazy; /* nobody waits for the grant, so a flush must */
    bool queued;
    bool passing; /* we have just passed over the waiter before the first */
    bool saw_queue_move;
    bool began_queue; /* our last step has tried to begin a queue */
    uint8_t absences; /* how often we have been passed over */
    uint32_t ticket;
    uint32_t looks; /* for how many, and since when, the word has shown the same reason to act */
    uint64_t reason, since;
    uint64_t deadline;
} rx_lock_attempt;

typedef enum {
    RX_LOCK_WAIT,
    RX_LOCK_QUEUE,   /* add RX_LOCK_TICKET, and pass the old word to rx_lock_queued */
    RX_LOCK_SWAP,    /* swap `*desired` in, and go on */
    RX_LOCK_TAKE,    /* the same; if the swap succeeds, the lock is held */
    RX_LOCK_GIVE_UP, /* the time is over */
} rx_lock_step;

/* What to do about the word as it was last seen. */
rx_lock_step rx_lock_next(rx_lock_attempt *attempt, uint64_t seen, uint64_t now, uint64_t *desired);
void rx_lock_queued(rx_lock_attempt *attempt, uint64_t old);

/* Goes as far as it can with the CPU's atomics. Gives RX_LOCK_WAIT, _TAKE or _GIVE_UP. */
rx_lock_step rx_lock_try(rx_word *word, rx_lock_attempt *attempt, uint64_t now);

/* Subtracting this from the word unlocks. The side stays, and means nothing without sharers. */
RX_INLINE uint64_t rx_lock_share(uint64_t holder)
{
    return holder & ~RX_LOCK_SIDE;
}

/* Whether a word counts a holder of this kind, and no holder that excludes it. */
RX_INLINE bool rx_lock_is_held(uint64_t word, uint64_t holder)
{
    uint64_t sharers = word & (RX_LOCK_WRITER - 1);
    if (holder == RX_LOCK_WRITER)
        return (word & RX_LOCK_WRITER) && !sharers;
    return sharers && !(word & RX_LOCK_WRITER) && !((word ^ holder) & RX_LOCK_SIDE);
}

RX_INLINE void rx_lock_release(rx_word *word, uint64_t holder)
{
    uint64_t old = atomic_fetch_sub(word, rx_lock_share(holder));
    RX_ASSERT(rx_lock_is_held(old, holder));
    (void)old;
}

/* Takes a lock that nobody waits for, if its holders allow. Only for RX_LOCK_READER and _WRITER. */
RX_INLINE bool rx_lock_take_at_once(rx_word *word, uint64_t holder)
{
    uint64_t seen = 0;
    return atomic_compare_exchange_strong(word, &seen, holder) ||
           (holder == RX_LOCK_READER && seen < RX_LOCK_WRITER &&
            atomic_compare_exchange_strong(word, &seen, seen + holder));
}

#endif
