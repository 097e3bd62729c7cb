#include "epoch/passive.h"

#include <stdlib.h>

#include "epoch/lockset.h"

/* The global word of a two-level lock is in this rank's state. */
enum {
    GLOBAL_RANK = 0
};

/* Even lazy locks must be granted in the order in which a thread asked, or programs that order them
 * to avoid deadlock would meet one. So at most one is left on its way, and its thread waits for it
 * before asking for the next. Called under the mutex; returns the lock to wait for first. */
static rx_peer *order_locks(rx_epochs *epochs, rx_peer *peer, bool *lazy)
{
    bool ours = !epochs->lazy || !rx_threaded || pthread_equal(epochs->lazy_thread, pthread_self());
    rx_peer *earlier = ours ? epochs->lazy : NULL;
    *lazy = ours && epochs->lazy_locks && rx_state_rides(peer);
    if (ours)
        epochs->lazy = *lazy ? peer : NULL;
    if (*lazy)
        epochs->lazy_thread = pthread_self();
    return earlier;
}

static rx_status release_global(rx_window *win, uint64_t holder)
{
    return rx_state_unlock(win->peers[GLOBAL_RANK], offsetof(rx_state, global_lock), holder);
}

/* An exclusive lock under two levels: the target's word, and a share of the global one. */
RX_NOINLINE static rx_status acquire_both(rx_peer *peer)
{
    rx_window *win = peer->win;
    rx_claim claims[] = {{peer, offsetof(rx_state, lock), RX_LOCK_WRITER, false, 0},
                         {rx_route_peer(win, GLOBAL_RANK), offsetof(rx_state, global_lock),
                          RX_LOCK_ANY_WRITER, win->epochs.writers > 0, 0}};
    rx_status status = claims[1].peer ? rx_lockset_take(claims, 2, 0) : RX_ERR_MEMORY;
    peer->holds_word = peer->holds_global = !status;
    rx_count(&win->epochs.writers, !status);
    return status;
}

/* An unlock that rides goes before the flush, and any other after it. */
RX_INLINE rx_status release(rx_peer *peer, bool flushed)
{
    rx_status status = RX_OK;
    if (peer->holds_word && rx_state_rides(peer) != flushed)
        status = rx_state_unlock(peer, offsetof(rx_state, lock), peer->holder);
    if (!flushed)
        return status;
    if (RX_UNLIKELY(peer->holds_global)) {
        rx_count(&peer->win->epochs.writers, -1);
        status = rx_first_error(status, release_global(peer->win, RX_LOCK_ANY_WRITER));
    }
    peer->holds_word = peer->holds_global = peer->alone = false;
    return rx_state_rides(peer) ? rx_state_depart(peer) : status;
}

RX_INLINE rx_status end_lock(rx_peer *peer, const char *call, rx_status status)
{
    rx_window *win = peer->win;
    rx_epochs *epochs = &win->epochs;
    rx_backlog_await(peer);
    if (peer->route != RX_MAPPED) {
        status = rx_first_error(status, release(peer, false));
        status = rx_first_error(status, rx_route_flush(peer, RX_REMOTE));
    }
    if (!peer->holds_word || peer->state_access != RX_STATE_BY_CPU)
        atomic_thread_fence(memory_order_seq_cst);
    status = rx_first_error(status, release(peer, true));

    rx_mutex_enter(&epochs->mutex);
    peer->holder = 0;
    rx_epoch_set_phase(peer, RX_PEER_CLOSED);
    if (epochs->lazy == peer)
        epochs->lazy = NULL;
    if (--epochs->locks == 0)
        rx_epoch_set_access(epochs, RX_ACCESS_NONE);
    rx_mutex_leave(&epochs->mutex);
    if (peer->route == RX_MAPPED)
        rx_window_tick(win, &peer->ticks);
    else
        rx_window_tick_seldom(win, &peer->ticks);
    return rx_window_conclude(win, call, status);
}

static rx_status lock_inside_lock_all(rx_peer *peer, bool exclusive, const char *call)
{
    rx_window *win = peer->win;
    if (exclusive || peer->nested || !rx_tolerate(win, RX_LOOSE_NESTED_LOCK, call))
        return rx_epoch_refuse(win, call);
    rx_status status = rx_epoch_admit(win, peer->rank, call, &peer);
    peer->nested = !status;
    return status;
}

rx_status rx_win_lock(rx_window *win, int rank, bool exclusive, bool unchecked)
{
    static const char call[] = "MPI_Win_lock";
    if (!rx_window_has_rank(win, rank))
        return rx_epoch_refuse_rank(win, rank, call);
    rx_peer *peer = rx_route_peer(win, rank), *earlier = NULL;
    if (!peer)
        return rx_window_conclude(win, call, RX_ERR_MEMORY);

    rx_epochs *epochs = &win->epochs;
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
    bool closed = peer->phase == RX_PEER_CLOSED;
    if (closed) {
        rx_epoch_set_access(epochs, RX_ACCESS_LOCK);
        epochs->locks++;
        peer->holder = exclusive ? RX_LOCK_WRITER : RX_LOCK_READER;
        atomic_store_explicit(&peer->phase, RX_PEER_OPENING, memory_order_relaxed);
        if (win->plan.carrier && !unchecked)
            earlier = order_locks(epochs, peer, &lazy);
    }
    rx_mutex_leave(&epochs->mutex);
    if (!closed)
        return rx_fail(win, RX_ERR_SYNC, call, "this rank has locked rank %d already", rank);

    if (earlier)
        rx_state_confirm(earlier);
    rx_status status = RX_UNLIKELY(win->plan.two_level) && exclusive && !unchecked
                           ? acquire_both(peer)
                           : rx_epoch_acquire(peer, unchecked, lazy);
    peer->alone = exclusive && !rx_threaded;
    rx_epoch_set_phase(peer, RX_PEER_OPEN);
    /* A call that fails opens no epoch. */
    return status || win->fault.broken ? end_lock(peer, call, status) : RX_OK;
}

rx_status rx_win_unlock(rx_window *win, int rank)
{
    static const char call[] = "MPI_Win_unlock";
    if (!rx_window_has_rank(win, rank))
        return rx_epoch_refuse_rank(win, rank, call);
    rx_peer *peer = win->peers[rank];
    rx_calling(call);
    if (RX_LIKELY(win->epochs.access == RX_ACCESS_LOCK && peer && peer->phase == RX_PEER_OPEN))
        return end_lock(peer, call, RX_OK);
    if (!peer || !peer->nested)
        return rx_fail(win, RX_ERR_SYNC, call, "this rank has not called MPI_Win_lock on rank %d",
                       rank);
    peer->nested = false;
    return rx_flush_slowly(win, rank, RX_REMOTE, call);
}

static rx_status end_lock_all(rx_window *win, const char *call, rx_status status)
{
    rx_epochs *epochs = &win->epochs;
    for (rx_peer *peer = epochs->opened; peer; peer = peer->next_opened) {
        rx_backlog_await(peer);
        status = rx_first_error(status, release(peer, false));
    }
    status = rx_first_error(status, rx_route_flush_all(win, RX_REMOTE));
    atomic_thread_fence(memory_order_seq_cst);
    for (rx_peer *peer = epochs->opened; peer; peer = peer->next_opened)
        status = rx_first_error(status, release(peer, true));
    if (epochs->holds_global)
        status = rx_first_error(status, release_global(win, RX_LOCK_READER));
    epochs->holds_global = false;
    rx_epoch_close_all(win, RX_ACCESS_NONE);
    rx_window_tick(win, &win->ticks);
    return rx_window_conclude(win, call, status);
}

static rx_status lock_global(rx_window *win)
{
    rx_peer *owner = rx_route_peer(win, GLOBAL_RANK);
    rx_status status = owner ? rx_state_lock(owner, offsetof(rx_state, global_lock), RX_LOCK_READER)
                             : RX_ERR_MEMORY;
    win->epochs.holds_global = !status;
    return status;
}

static rx_status lock_every_rank(rx_window *win)
{
    rx_epochs *epochs = &win->epochs;
    if (!epochs->claims)
        epochs->claims = malloc((size_t)win->size * sizeof *epochs->claims);
    for (int rank = 0; rank < win->size; rank++) {
        rx_peer *peer = rx_route_peer(win, rank);
        if (!peer || !epochs->claims)
            return RX_ERR_MEMORY;
        epochs->claims[rank] = (rx_claim){peer, offsetof(rx_state, lock), RX_LOCK_READER, false, 0};
    }
    rx_status status = rx_lockset_take(epochs->claims, win->size, RX_ALL_ALIKE);
    rx_mutex_enter(&epochs->mutex);
    for (int rank = 0; !status && rank < win->size; rank++) {
        rx_peer *peer = win->peers[rank];
        peer->holder = RX_LOCK_READER;
        peer->holds_word = true;
        rx_epoch_enlist(peer);
        rx_epoch_set_phase(peer, RX_PEER_OPEN);
    }
    rx_mutex_leave(&epochs->mutex);
    return status;
}

/* Memory that the user can load from is locked now, and the rest on first use. */
static rx_status lock_on_demand(rx_window *win, const char *call)
{
    rx_peer *peer;
    rx_status status = RX_OK;
    int first = win->queried ? 0 : win->rank, last = win->queried ? win->size - 1 : win->rank;
    for (int rank = first; !status && rank <= last; rank++) {
        if (rx_window_is_near(win, rank))
            status = rx_epoch_admit(win, rank, call, &peer);
    }
    return status;
}

rx_status rx_win_lock_all(rx_window *win, bool unchecked)
{
    static const char call[] = "MPI_Win_lock_all";
    rx_epochs *epochs = &win->epochs;
    rx_calling(call);
    if (epochs->no_locks)
        rx_tolerate(win, RX_LOOSE_NO_LOCKS, call);
    if (epochs->access != RX_ACCESS_NONE && !rx_epoch_make_way(win, epochs->access, call))
        return rx_epoch_refuse(win, call);
    epochs->locks_on_use = !unchecked && win->plan.on_demand;
    rx_epoch_set_access(epochs, RX_ACCESS_LOCK_ALL);

    rx_status status = RX_OK;
    if (epochs->locks_on_use)
        status = lock_on_demand(win, call);
    else if (!unchecked)
        status = win->plan.two_level ? lock_global(win) : lock_every_rank(win);
    return status || win->fault.broken ? end_lock_all(win, call, status) : RX_OK;
}

rx_status rx_win_unlock_all(rx_window *win)
{
    static const char call[] = "MPI_Win_unlock_all";
    if (win->epochs.access != RX_ACCESS_LOCK_ALL)
        return rx_epoch_refuse(win, call);
    rx_calling(call);
    return end_lock_all(win, call, RX_OK);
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
    rx_peer *peer = nobody ? NULL : win->peers[rank];
    bool open = peer && peer->phase == RX_PEER_OPEN;
    if (access < RX_ACCESS_LOCK || (!nobody && !open && access == RX_ACCESS_LOCK))
        rx_tolerate(win, RX_LOOSE_FLUSH, call);
    if (!open)
        return rx_flush_end(win, &win->ticks, level, call, RX_OK);
    rx_calling(call);
    rx_status status = rx_route_complete(peer, level);
    atomic_thread_fence(memory_order_seq_cst);
    rx_window_tick_seldom(win, &peer->ticks);
    return rx_window_conclude(win, call, status);
}

rx_status rx_flush_all_slowly(rx_window *win, rx_level level, const char *call)
{
    if (win->epochs.access < RX_ACCESS_LOCK)
        rx_tolerate(win, RX_LOOSE_FLUSH, call);
    rx_calling(call);
    return rx_flush_end(win, &win->ticks, level, call, rx_route_flush_all(win, level));
}
