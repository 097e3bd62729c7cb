/* MPI_Win_lock and MPI_Win_unlock. `unchecked` is MPI_MODE_NOCHECK. */
#ifndef RX_EPOCH_LOCK_H
#define RX_EPOCH_LOCK_H

#include "epoch/epoch.h"

rx_status rx_win_lock_slowly(rx_window *win, int rank, bool exclusive, bool unchecked);
rx_status rx_win_unlock_slowly(rx_window *win, int rank);

/* This and the next record one lock in the epoch's state, before it is taken and after it is
 * released. Under the mutex. */
RX_INLINE void rx_lock_enlist(rx_peer *peer, uint64_t holder)
{
    rx_epochs *epochs = rx_epochs_of(peer->win);
    rx_epoch_set_access(epochs, RX_ACCESS_LOCK);
    epochs->locks++;
    rx_target_of(peer)->holder = holder;
    atomic_store_explicit(&rx_target_of(peer)->phase, RX_TARGET_OPENING, memory_order_relaxed);
}

RX_INLINE void rx_lock_discharge(rx_peer *peer)
{
    rx_epochs *epochs = rx_epochs_of(peer->win);
    RX_ASSERT(epochs->access == RX_ACCESS_LOCK && epochs->locks > 0);
    peer->exclusive = false;
    rx_target_of(peer)->holder = rx_target_of(peer)->held = 0;
    rx_epoch_set_phase(peer, RX_TARGET_CLOSED);
    if (--epochs->locks == 0)
        rx_epoch_set_access(epochs, RX_ACCESS_NONE);
}

/* The shortcuts are for a lock on mapped memory that is free, and that no lazy one precedes. */
RX_INLINE bool rx_lock_takes_shortcut(const rx_peer *peer)
{
    return peer && peer->mapped && peer->win->takes_shortcuts && rx_link_of(peer)->sync_by_cpu &&
           !rx_epochs_of(peer->win)->two_level;
}

RX_INLINE rx_status rx_win_lock(rx_window *win, int rank, bool exclusive, bool unchecked)
{
    rx_epochs *epochs = rx_epochs_of(win);
    rx_peer *peer = rx_peer_if_recent(win, rank);
    if (RX_UNLIKELY(!rx_lock_takes_shortcut(peer) || epochs->no_locks || win->fault.broken))
        return rx_win_lock_slowly(win, rank, exclusive, unchecked);
    uint64_t holder = exclusive ? RX_LOCK_WRITER : RX_LOCK_READER;
    if (RX_UNLIKELY(!rx_mutex_try(&epochs->mutex)))
        return rx_win_lock_slowly(win, rank, exclusive, unchecked);
    bool taken = epochs->access == RX_ACCESS_NONE &&
                 (unchecked || rx_lock_take_at_once(&peer->state->lock, holder));
    if (RX_LIKELY(taken)) {
        RX_ASSERT(rx_target_of(peer)->phase == RX_TARGET_CLOSED && !epochs->locks);
        rx_lock_enlist(peer, holder);
        rx_target_of(peer)->held = unchecked ? 0 : holder;
        peer->exclusive = exclusive && !rx_threaded;
        rx_epoch_set_phase(peer, RX_TARGET_OPEN);
    }
    rx_mutex_leave(&epochs->mutex);
    return taken ? RX_OK : rx_win_lock_slowly(win, rank, exclusive, unchecked);
}

RX_INLINE rx_status rx_win_unlock(rx_window *win, int rank)
{
    rx_epochs *epochs = rx_epochs_of(win);
    rx_peer *peer = rx_peer_if_recent(win, rank);
    if (RX_UNLIKELY(!rx_lock_takes_shortcut(peer) || epochs->access != RX_ACCESS_LOCK ||
                    !rx_target_is_open(peer) || !rx_peer_is_idle(peer) ||
                    !rx_mutex_try(&epochs->mutex)))
        return rx_win_unlock_slowly(win, rank);
    rx_target *target = rx_target_of(peer);
    if (target->held)
        rx_lock_release(&peer->state->lock, target->held);
    else
        atomic_thread_fence(memory_order_seq_cst);
    rx_lock_discharge(peer);
    rx_mutex_leave(&epochs->mutex);
    return rx_window_end_call(win, &peer->ticks, "MPI_Win_unlock", RX_OK);
}

#endif
