/* The update lock, under which a rank accumulates in another's memory by reading and writing it.
 *
 * Ranks exclude each other by the lock word. The owner applies offered accumulates in a callback,
 * where it cannot wait for a network's atomic, and its CPU's need not agree with those. So it only
 * stores and loads: it counts itself in `serving` and then looks at the lock, and a holder takes
 * the lock and then waits for `serving` to be zero. tests/protocols/offer.pml is the model.
 *
 * Memory order: each side's write is visible before its read begins, so one sees the other. A
 * NIC's acknowledgement does not show that, so the holder reads its own lock in the same get. */
#ifndef RX_ROUTE_SYNC_UPDATE_H
#define RX_ROUTE_SYNC_UPDATE_H

#include "core/threads/lockword.h"
#include "route/state.h"

/* Takes no lock if we hold the peer's exclusive window lock. On failure the lock is not held. */
rx_status rx_update_lock(rx_peer *peer);

/* Only once the accumulates are complete. */
rx_status rx_update_unlock(rx_peer *peer);

/* For the owner. Returns false, and does not enter, while a rank holds the lock. */
RX_INLINE bool rx_serving_enter(rx_state *state)
{
    /* The lock is read first, since counting ourselves in on every try could keep its holder from
     * ever seeing zero. */
    if (state->update_lock & RX_LOCK_WRITER)
        return false;
    atomic_fetch_add(&state->serving, 1);
    bool held = state->update_lock & RX_LOCK_WRITER;
    if (held)
        atomic_fetch_sub(&state->serving, 1);
    return !held;
}

RX_INLINE void rx_serving_leave(rx_state *state)
{
    atomic_fetch_sub(&state->serving, 1);
}

#endif
