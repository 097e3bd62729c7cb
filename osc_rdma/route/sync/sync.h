/* Locks and signals, whatever table a peer has for them: see route/sync/table.h. */
#ifndef RX_ROUTE_SYNC_SYNC_H
#define RX_ROUTE_SYNC_SYNC_H

#include "route/route.h"

RX_INLINE const rx_sync *rx_sync_of(const rx_peer *peer)
{
    return rx_link_of(peer)->sync;
}

/* Takes a lock of this node that is free, with no call. */
RX_INLINE bool rx_sync_lock_at_once(rx_peer *peer, size_t word, uint64_t holder)
{
    return rx_link_of(peer)->sync_by_cpu && holder != RX_LOCK_ANY_WRITER &&
           rx_lock_take_at_once(rx_state_word(peer->state, word), holder);
}

rx_status rx_sync_lock_slowly(rx_peer *peer, size_t word, uint64_t holder, bool lazy);

/* Asks for a lock with no limit of time. It is held once rx_sync_wait_for_grant has returned. */
RX_INLINE rx_status rx_sync_lock(rx_peer *peer, size_t word, uint64_t holder)
{
    return rx_sync_lock_at_once(peer, word, holder)
               ? RX_OK
               : rx_sync_lock_slowly(peer, word, holder, false);
}

RX_INLINE rx_status rx_sync_wait_for_grant(rx_peer *peer)
{
    return rx_sync_of(peer)->asynchronous ? rx_sync_of(peer)->wait_for_grant(peer) : RX_OK;
}

RX_INLINE rx_status rx_sync_drain_sends(rx_peer *peer)
{
    return rx_sync_of(peer)->drain_sends ? rx_sync_of(peer)->drain_sends(peer, false) : RX_OK;
}

RX_INLINE rx_status rx_sync_drain_notifications(rx_peer *peer)
{
    return rx_sync_of(peer)->drain_sends ? rx_sync_of(peer)->drain_sends(peer, true) : RX_OK;
}

/* Releases the window lock of a peer that has no work, if that takes no call. */
RX_INLINE bool rx_sync_release_at_once(rx_peer *peer, uint64_t holder)
{
    if (!holder || !rx_link_of(peer)->sync_by_cpu || !rx_peer_is_idle(peer))
        return false;
    rx_lock_release(&peer->state->lock, holder);
    return true;
}

rx_status rx_sync_finish_release_slowly(rx_peer *peer, uint64_t holder);

/* The two halves of rx_sync_release. With many peers, the caller starts all releases, completes
 * them and fences before it finishes any, so that their round trips overlap. */
RX_INLINE rx_status rx_sync_start_release(rx_peer *peer, uint64_t holder)
{
    const rx_sync *sync = rx_sync_of(peer);
    rx_backlog_await(peer);
    return holder && sync->asynchronous ? sync->unlock(peer, RX_WORD(lock), holder) : RX_OK;
}

RX_INLINE rx_status rx_sync_finish_release(rx_peer *peer, uint64_t holder)
{
    return rx_sync_release_at_once(peer, holder) ? RX_OK
                                                 : rx_sync_finish_release_slowly(peer, holder);
}

/* The end of a lock epoch: completes all calls to the peer so far, and releases the window lock of
 * `holder`, unless that is 0. */
RX_INLINE rx_status rx_sync_release(rx_peer *peer, uint64_t holder)
{
    if (RX_LIKELY(rx_sync_release_at_once(peer, holder)))
        return RX_OK;
    rx_status status = rx_sync_start_release(peer, holder);
    status = rx_first_error(status, rx_sync_finish_release_slowly(peer, holder));
    atomic_thread_fence(memory_order_seq_cst);
    return status;
}

/* Completes all calls so far locally. Where a signal would have to wait for their remote completion
 * anyway, it waits for that here, for all peers at once. */
RX_INLINE rx_status rx_sync_prepare_signals(rx_window *win)
{
    return rx_route_complete_all(win, rx_routing_of(win)->before_signals);
}

/* As rx_sync_prepare_signals, for a caller that waits for local completion after its signals. The
 * signals can then travel with the operations. */
RX_INLINE rx_status rx_sync_prepare_overlap(rx_window *win)
{
    return rx_routing_of(win)->before_signals == RX_REMOTE ? rx_sync_prepare_signals(win) : RX_OK;
}

#endif
