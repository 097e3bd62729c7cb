#include "epoch/passive.h"

#include "route/state.h"

/* Locks must be granted in the order in which a thread asked, or programs that order them to avoid
 * deadlock would meet one. So at most one is left on its way, and its thread waits for it before
 * asking for the next. Called under the mutex; returns the lock to wait for first. */
static rx_peer *order_locks(rx_epochs *epochs, rx_peer *peer, bool *lazy)
{
    bool ours = !epochs->lazy || !rx_threaded || pthread_equal(epochs->lazy_thread, pthread_self());
    rx_peer *earlier = ours ? epochs->lazy : NULL;
    *lazy = ours && rx_state_rides(peer);
    if (ours)
        epochs->lazy = *lazy ? peer : NULL;
    if (*lazy)
        epochs->lazy_thread = pthread_self();
    return earlier;
}

/* An unlock that rides goes before the flush, and any other after it. */
RX_INLINE rx_status release(rx_peer *peer, bool flushed)
{
    rx_status status = RX_OK;
    if (peer->holds_word && rx_state_rides(peer) != flushed)
        status = rx_state_unlock(peer, offsetof(rx_state, lock), peer->holder);
    if (!flushed)
        return status;
    peer->holds_word = peer->alone = false;
    return rx_state_rides(peer) ? rx_state_depart(peer) : status;
}

RX_INLINE rx_status end_lock(rx_peer *peer, const char *call)
{
    rx_window *win = peer->win;
    rx_epochs *epochs = &win->epochs;
    rx_status status = RX_OK;
    if (peer->route != RX_MAPPED) {
        status = release(peer, false);
        status = rx_first_error(status, rx_route_flush(peer, RX_REMOTE));
    }
    if (!peer->holds_word || peer->state_access != RX_STATE_BY_CPU)
        atomic_thread_fence(memory_order_seq_cst);
    status = rx_first_error(status, release(peer, true));

    rx_lock(&epochs->mutex);
    peer->holder = 0;
    rx_epoch_set_phase(peer, RX_PEER_CLOSED);
    if (epochs->lazy == peer)
        epochs->lazy = NULL;
    if (--epochs->locks == 0)
        rx_epoch_set_access(epochs, RX_ACCESS_NONE);
    rx_unlock(&epochs->mutex);
    if (peer->route == RX_MAPPED)
        rx_window_tick(win, &peer->ticks);
    else
        rx_window_tick_seldom(win, &peer->ticks);
    return rx_window_conclude(win, call, status);
}

rx_status rx_lock_one(rx_window *win, int rank, bool exclusive, bool unchecked)
{
    static const char call[] = "MPI_Win_lock";
    if (!rx_window_has_rank(win, rank))
        return rx_epoch_refuse_rank(win, rank, call);
    rx_peer *peer = rx_route_peer(win, rank), *earlier = NULL;
    if (!peer)
        return rx_window_conclude(win, call, RX_ERR_MEMORY);

    rx_epochs *epochs = &win->epochs;
    bool lazy = false;
    rx_lock(&epochs->mutex);
    bool allowed = epochs->access == RX_ACCESS_LOCK || rx_epoch_is_over(epochs);
    bool closed = peer->phase == RX_PEER_CLOSED;
    if (allowed && closed) {
        rx_epoch_set_access(epochs, RX_ACCESS_LOCK);
        epochs->locks++;
        peer->holder = exclusive ? RX_LOCK_WRITER : RX_LOCK_READER;
        atomic_store_explicit(&peer->phase, RX_PEER_OPENING, memory_order_relaxed);
        if (win->plan.carrier)
            earlier = order_locks(epochs, peer, &lazy);
    }
    rx_unlock(&epochs->mutex);
    if (!allowed)
        return rx_epoch_refuse(win, call);
    if (!closed)
        return rx_fail(win, RX_ERR_SYNC, call, "this rank has locked rank %d already", rank);

    rx_calling(call);
    if (earlier)
        rx_state_confirm(earlier);
    rx_status status = rx_epoch_acquire(peer, unchecked);
    if (!status && !lazy && rx_state_rides(peer))
        status = rx_state_confirm(peer);
    /* A call that fails opens no epoch. */
    return status || win->fault.broken ? end_lock(peer, call) : RX_OK;
}

rx_status rx_unlock_one(rx_window *win, int rank)
{
    static const char call[] = "MPI_Win_unlock";
    if (!rx_window_has_rank(win, rank))
        return rx_epoch_refuse_rank(win, rank, call);
    rx_peer *peer = win->peers[rank];
    if (win->epochs.access != RX_ACCESS_LOCK || !peer || peer->phase != RX_PEER_OPEN)
        return rx_fail(win, RX_ERR_SYNC, call, "this rank has not called MPI_Win_lock on rank %d",
                       rank);

    rx_calling(call);
    return end_lock(peer, call);
}

static rx_status end_lock_all(rx_window *win, const char *call)
{
    rx_status status = RX_OK;
    for (rx_peer *peer = win->epochs.opened; peer; peer = peer->next_opened)
        status = rx_first_error(status, release(peer, false));
    status = rx_first_error(status, rx_route_flush_all(win, RX_REMOTE));
    atomic_thread_fence(memory_order_seq_cst);
    for (rx_peer *peer = win->epochs.opened; peer; peer = peer->next_opened)
        status = rx_first_error(status, release(peer, true));
    rx_epoch_close_all(win, RX_ACCESS_NONE);
    rx_window_tick(win, &win->ticks);
    return rx_window_conclude(win, call, status);
}

rx_status rx_lock_all(rx_window *win, bool unchecked)
{
    static const char call[] = "MPI_Win_lock_all";
    rx_epochs *epochs = &win->epochs;
    rx_lock(&epochs->mutex);
    bool allowed = rx_epoch_is_over(epochs);
    if (allowed) {
        epochs->unchecked = unchecked;
        rx_epoch_set_access(epochs, RX_ACCESS_LOCK_ALL);
    }
    rx_unlock(&epochs->mutex);
    if (!allowed)
        return rx_epoch_refuse(win, call);

    /* Memory that the user can load from is locked now, and the rest on first use. */
    rx_calling(call);
    rx_peer *peer;
    rx_status status = RX_OK;
    int first = win->queried ? 0 : win->rank, last = win->queried ? win->size - 1 : win->rank;
    for (int rank = first; !status && rank <= last; rank++) {
        if (rx_window_is_near(win, rank))
            status = rx_epoch_admit(win, rank, call, &peer);
    }
    return status || win->fault.broken ? rx_first_error(end_lock_all(win, call), status) : RX_OK;
}

rx_status rx_unlock_all(rx_window *win)
{
    static const char call[] = "MPI_Win_unlock_all";
    if (win->epochs.access != RX_ACCESS_LOCK_ALL)
        return rx_epoch_refuse(win, call);
    rx_calling(call);
    return end_lock_all(win, call);
}

rx_status rx_expose(rx_window *win, int rank)
{
    static const char call[] = "MPI_Win_shared_query";
    rx_calling(call);
    win->queried = true;
    rx_peer *peer = win->peers[rank];
    rx_status status = RX_OK;
    if (win->epochs.access == RX_ACCESS_LOCK_ALL)
        status = rx_epoch_admit(win, rank, call, &peer);
    return status || !peer ? status : rx_window_conclude(win, call, rx_state_confirm(peer));
}

rx_status rx_flush_slowly(rx_window *win, int rank, rx_level level, const char *call)
{
    bool nobody = rank == MPI_PROC_NULL;
    if (!nobody && !rx_window_has_rank(win, rank))
        return rx_epoch_refuse_rank(win, rank, call);
    rx_access access = win->epochs.access;
    if (access < RX_ACCESS_LOCK)
        return rx_epoch_refuse(win, call);
    rx_peer *peer = nobody ? NULL : win->peers[rank];
    bool open = peer && peer->phase == RX_PEER_OPEN;
    if (!nobody && !open && access == RX_ACCESS_LOCK)
        return rx_fail(win, RX_ERR_SYNC, call, "this rank has not locked rank %d", rank);
    if (!open)
        return rx_flush_end(win, &win->ticks, level, call, RX_OK);
    rx_calling(call);
    rx_status status = rx_route_flush(peer, level);
    atomic_thread_fence(memory_order_seq_cst);
    rx_window_tick_seldom(win, &peer->ticks);
    return rx_window_conclude(win, call, status);
}
