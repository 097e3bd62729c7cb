#include "epoch/lock.h"

#include "epoch/flush.h"
#include "epoch/lockset.h"

/* Lazy locks must be granted in the order in which a thread asked for them, or a program that
 * orders its locks to avoid deadlock would still meet one. So at most one lock is left on its way,
 * and its thread waits for that before asking for the next. Called under the mutex. Returns the
 * peer whose lock to wait for first. */
static rx_peer *order_locks(rx_epochs *epochs, rx_peer *peer, bool *lazy)
{
    bool ours = !epochs->lazy || !rx_threaded || pthread_equal(epochs->lazy_thread, pthread_self());
    rx_peer *earlier = ours ? epochs->lazy : NULL;
    *lazy = ours && epochs->lazy_locks && rx_sync_of(peer)->asynchronous;
    if (ours)
        epochs->lazy = *lazy ? peer : NULL;
    if (*lazy)
        epochs->lazy_thread = pthread_self();
    return earlier;
}

/* An exclusive lock under two levels: the target's word, and a share of the global one. */
RX_NOINLINE static rx_status acquire_both(rx_peer *peer)
{
    rx_epochs *epochs = rx_epochs_of(peer->win);
    /* A thread that holds an exclusive lock passes the global word's queue, which may be waiting
     * for it. Other threads do not: taking turns, they would keep MPI_Win_lock_all out for ever. */
    bool barges = epochs->writers > 0 && pthread_equal(epochs->last_writer, pthread_self());
    rx_lock_request lock_requests[] = {{peer, RX_WORD(lock), RX_LOCK_WRITER, false, 0},
                                       {rx_peer_at(peer->win, RX_GLOBAL_RANK), RX_WORD(global_lock),
                                        RX_LOCK_ANY_WRITER, barges, 0}};
    rx_status status = lock_requests[1].peer ? rx_lockset_take(lock_requests, 2, 0) : RX_ERR_MEMORY;
    rx_target_of(peer)->held = lock_requests[0].held;
    rx_target_of(peer)->holds_global = !status;
    atomic_store_explicit(&epochs->last_writer, pthread_self(), memory_order_relaxed);
    rx_count(&epochs->writers, !status);
    return status;
}

RX_NOINLINE static rx_status release_global(rx_peer *peer)
{
    rx_peer *owner = rx_peer_find(peer->win, RX_GLOBAL_RANK);
    rx_target_of(peer)->holds_global = false;
    rx_count(&rx_epochs_of(peer->win)->writers, -1);
    return rx_sync_of(owner)->unlock(owner, RX_WORD(global_lock), RX_LOCK_ANY_WRITER);
}

RX_INLINE rx_status end_lock(rx_peer *peer, const char *call, rx_status status)
{
    rx_window *win = peer->win;
    rx_epochs *epochs = rx_epochs_of(win);
    rx_target *target = rx_target_of(peer);
    status = rx_first_error(status, rx_sync_release(peer, target->held));
    if (RX_UNLIKELY(target->holds_global))
        status = rx_first_error(status, release_global(peer));

    rx_mutex_enter(&epochs->mutex);
    rx_lock_discharge(peer);
    if (epochs->lazy == peer)
        epochs->lazy = NULL;
    rx_mutex_leave(&epochs->mutex);
    if (peer->mapped)
        return rx_window_end_call(win, &peer->ticks, call, status);
    rx_window_tick_seldom(win, &peer->ticks);
    return rx_window_conclude(win, call, status);
}

static rx_status lock_inside_lock_all(rx_peer *peer, bool exclusive, const char *call)
{
    rx_window *win = peer->win;
    if (exclusive || rx_target_of(peer)->nested || !rx_tolerate(win, RX_LOOSE_NESTED_LOCK, call))
        return rx_epoch_refuse(win, call);
    rx_status status = rx_epoch_admit(win, peer->rank, call, &peer);
    rx_target_of(peer)->nested = !status;
    return status;
}

rx_status rx_win_lock_slowly(rx_window *win, int rank, bool exclusive, bool unchecked)
{
    static const char call[] = "MPI_Win_lock";
    RX_IN_CALL();
    if (!rx_window_has_rank(win, rank))
        return rx_epoch_refuse_rank(win, rank, call);
    rx_peer *peer = rx_peer_at(win, rank), *earlier = NULL;
    if (!peer)
        return rx_window_conclude(win, call, RX_ERR_MEMORY);

    rx_epochs *epochs = rx_epochs_of(win);
    rx_calling(call);
    if (RX_UNLIKELY(epochs->no_locks))
        rx_tolerate(win, RX_LOOSE_NO_LOCKS, call);
    rx_access open = epochs->access; /* read once, since other threads lock and unlock */
    if (RX_UNLIKELY(open == RX_ACCESS_LOCK_ALL))
        return lock_inside_lock_all(peer, exclusive, call);
    if (RX_UNLIKELY(open != RX_ACCESS_NONE && open != RX_ACCESS_LOCK) &&
        !rx_epoch_make_way(win, open, call))
        return rx_epoch_refuse(win, call);

    bool lazy = false;
    rx_mutex_enter(&epochs->mutex);
    bool closed = rx_target_of(peer)->phase == RX_TARGET_CLOSED;
    if (closed) {
        rx_lock_enlist(peer, exclusive ? RX_LOCK_WRITER : RX_LOCK_READER);
        if (RX_UNLIKELY(epochs->lazy_locks || epochs->lazy) && !unchecked)
            earlier = order_locks(epochs, peer, &lazy);
    }
    rx_mutex_leave(&epochs->mutex);
    if (!closed)
        return rx_fail(win, RX_ERR_SYNC, call, "this rank has locked rank %d already", rank);

    if (earlier)
        rx_sync_wait_for_grant(earlier);
    rx_status status = RX_OK;
    if (!unchecked)
        status = RX_UNLIKELY(epochs->two_level) && exclusive ? acquire_both(peer)
                                                             : rx_epoch_acquire(peer, lazy);
    peer->exclusive = exclusive && !rx_threaded;
    rx_epoch_set_phase(peer, RX_TARGET_OPEN);
    /* A call that fails opens no epoch. */
    return status || win->fault.broken ? end_lock(peer, call, status) : RX_OK;
}

rx_status rx_win_unlock_slowly(rx_window *win, int rank)
{
    static const char call[] = "MPI_Win_unlock";
    RX_IN_CALL();
    if (!rx_window_has_rank(win, rank))
        return rx_epoch_refuse_rank(win, rank, call);
    rx_peer *peer = rx_peer_find(win, rank);
    rx_calling(call);
    if (RX_LIKELY(rx_epochs_of(win)->access == RX_ACCESS_LOCK && rx_target_is_open(peer)))
        return end_lock(peer, call, RX_OK);
    if (!peer || !rx_target_of(peer)->nested)
        return rx_fail(win, RX_ERR_SYNC, call, "this rank has not called MPI_Win_lock on rank %d",
                       rank);
    rx_target_of(peer)->nested = false;
    return rx_flush_slowly(win, rank, RX_REMOTE, call);
}
