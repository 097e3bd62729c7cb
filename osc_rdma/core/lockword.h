/* The window lock as one 64-bit word, changed only by compare-and-swap and add, so that the CPU
 * and every RDMA BTL can run the same protocol.
 *
 * Waiters announce themselves in the word, and a newcomer lets them go first for a bounded number
 * of tries. So nobody starves, and a waiting writer never blocks for ever a reader that the
 * present readers are waiting for. */
#ifndef RX_CORE_LOCKWORD_H
#define RX_CORE_LOCKWORD_H

#include "core/base.h"

#define RX_LOCK_READER UINT64_C(1)
#define RX_LOCK_WAITER (UINT64_C(1) << 31)
#define RX_LOCK_WRITER (UINT64_C(1) << 62)

enum {
    RX_LOCK_PATIENCE = 64
};

/* Starts as zeros but for `holder`, which is RX_LOCK_READER or RX_LOCK_WRITER. Subtracting
 * `holder` from the word unlocks. */
typedef struct {
    uint64_t holder;
    unsigned deferred;
    bool announced;
} rx_lock_attempt;

RX_INLINE bool rx_lock_is_free_for(uint64_t word, uint64_t holder)
{
    uint64_t readers = RX_LOCK_WAITER - 1;
    return !(word & (holder == RX_LOCK_WRITER ? RX_LOCK_WRITER | readers : RX_LOCK_WRITER));
}

/* The value to swap in for `seen`. It is `seen` itself when there is nothing to do but wait. */
RX_INLINE uint64_t rx_lock_propose(rx_lock_attempt *attempt, uint64_t seen)
{
    bool queue = seen & (RX_LOCK_WRITER - RX_LOCK_WAITER);
    if (queue && !attempt->announced && attempt->deferred < RX_LOCK_PATIENCE) {
        attempt->deferred++;
        return seen;
    }
    if (rx_lock_is_free_for(seen, attempt->holder))
        return seen + attempt->holder - (attempt->announced ? RX_LOCK_WAITER : 0);
    return attempt->announced ? seen : seen + RX_LOCK_WAITER;
}

/* Notes that `proposed` has replaced `seen`, and returns whether that took the lock. */
RX_INLINE bool rx_lock_swapped(rx_lock_attempt *attempt, uint64_t seen, uint64_t proposed)
{
    if (proposed == seen + RX_LOCK_WAITER)
        attempt->announced = true;
    return proposed != seen && proposed != seen + RX_LOCK_WAITER;
}

/* One try with the CPU's atomics. */
RX_INLINE bool rx_lock_try(rx_word *word, rx_lock_attempt *attempt)
{
    uint64_t seen = atomic_load_explicit(word, memory_order_relaxed), proposed;
    do {
        proposed = rx_lock_propose(attempt, seen);
    } while (proposed != seen && !atomic_compare_exchange_weak(word, &seen, proposed));
    return rx_lock_swapped(attempt, seen, proposed);
}

#endif
