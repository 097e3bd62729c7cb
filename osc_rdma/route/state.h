/* Changing the words of a rank's state: by the CPU, by the BTL through the node's leader, or by a
 * record in a batch. A word is named by its byte offset in rx_state. */
#ifndef RX_ROUTE_STATE_H
#define RX_ROUTE_STATE_H

#include "core/lockword.h"
#include "route/route.h"

/* Whether a lock and its unlock travel with the peer's operations, in order. If so the lock is held
 * only once it is confirmed, and the unlock leaves only with the next flush or departure. */
RX_INLINE bool rx_state_rides(const rx_peer *peer)
{
    return peer->state_access == RX_STATE_BY_MESSAGE;
}

/* Sets `*held` to the attempt's holder, or to 0 if its time ran out. If it rides, that happens only
 * by the confirmation, and `*held` must last until then. */
rx_status rx_state_try_lock(rx_peer *peer, size_t word, rx_lock_attempt attempt, uint64_t *held);

rx_status rx_state_lock_slowly(rx_peer *peer, size_t word, uint64_t holder);
rx_status rx_state_unlock_slowly(rx_peer *peer, size_t word, uint64_t holder);

RX_INLINE bool rx_state_lock_at_once(rx_peer *peer, size_t word, uint64_t holder)
{
    return peer->state_access == RX_STATE_BY_CPU && holder != RX_LOCK_ANY_WRITER &&
           rx_lock_take_at_once(rx_state_word(peer->state, word), holder);
}

/* Waits as long as it takes. Unless it rides, the caller flushes before the unlock. */
RX_INLINE rx_status rx_state_lock(rx_peer *peer, size_t word, uint64_t holder)
{
    return rx_state_lock_at_once(peer, word, holder) ? RX_OK
                                                     : rx_state_lock_slowly(peer, word, holder);
}

RX_INLINE rx_status rx_state_unlock(rx_peer *peer, size_t word, uint64_t holder)
{
    if (peer->state_access != RX_STATE_BY_CPU)
        return rx_state_unlock_slowly(peer, word, holder);
    atomic_fetch_sub(rx_state_word(peer->state, word), rx_lock_share(holder));
    return RX_OK;
}

/* Waits until a lock that rides has its outcome. */
rx_status rx_state_confirm(rx_peer *peer);

/* Adds to a counter or set, whatever else is under way. It may not have arrived on return. */
rx_status rx_state_signal(rx_peer *peer, size_t word, uint64_t delta);

/* The same, but it takes effect only after all operations to the peer so far. These are not yet
 * complete on return, even locally. */
rx_status rx_state_signal_behind(rx_peer *peer, size_t word, uint64_t delta);

/* Waits until the signals and unlocks for a peer need this process no more. */
rx_status rx_state_depart(rx_peer *peer);

/* Gives the word that it found. Not for a peer that rides. */
rx_status rx_state_swap(rx_peer *peer, size_t word, uint64_t expected, uint64_t desired,
                        uint64_t *seen);

#endif
