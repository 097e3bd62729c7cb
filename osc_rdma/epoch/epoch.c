#include "epoch/epoch.h"

#include "epoch/fence.h"
#include "epoch/party.h"
#include "route/state.h"

rx_status rx_epoch_refuse_rank(const rx_window *win, int rank, const char *call)
{
    return rx_fail(win, RX_ERR_RANK, call, "there is no rank %d in a window of %d ranks", rank,
                   win->size);
}

const char *rx_epoch_describe(const rx_window *win)
{
    static const char *const texts[] = {
        [RX_ACCESS_NONE] = "no access epoch is open",
        [RX_ACCESS_FENCE] = "the open access epoch is that of MPI_Win_fence",
        [RX_ACCESS_START] = "the open access epoch is that of MPI_Win_start",
        [RX_ACCESS_LOCK] = "the open access epoch is that of MPI_Win_lock",
        [RX_ACCESS_LOCK_ALL] = "the open access epoch is that of MPI_Win_lock_all",
    };
    return texts[win->epochs.access];
}

rx_status rx_epoch_refuse(const rx_window *win, const char *call)
{
    return rx_fail(win, RX_ERR_SYNC, call, "%s", rx_epoch_describe(win));
}

rx_status rx_epoch_admit_slowly(rx_window *win, int rank, const char *call, rx_peer **found)
{
    if (!rx_window_has_rank(win, rank))
        return rx_epoch_refuse_rank(win, rank, call);
    rx_peer *peer = *found = rx_route_peer(win, rank);
    if (!peer)
        return rx_fail(win, RX_ERR_MEMORY, call, "out of memory");

    rx_epochs *epochs = &win->epochs;
    rx_lock(&epochs->mutex);
    rx_access access = epochs->access;
    bool closed = peer->phase == RX_PEER_CLOSED, locks = access == RX_ACCESS_LOCK_ALL;
    bool opens = closed && (locks || access == RX_ACCESS_FENCE);
    if (opens) {
        peer->holder = locks ? RX_LOCK_READER : 0;
        rx_epoch_set_phase(peer, locks ? RX_PEER_OPENING : RX_PEER_OPEN);
        rx_epoch_enlist(peer);
    }
    rx_unlock(&epochs->mutex);

    if (closed && !opens)
        return RX_ERR_SYNC;
    /* A failure has broken the window, and the next synchronisation reports it. */
    if (opens && locks)
        rx_epoch_acquire(peer, epochs->unchecked);
    for (unsigned turns = 0; peer->phase == RX_PEER_OPENING;)
        rx_pause(&turns);
    return RX_OK;
}

void rx_epoch_close_all(rx_window *win, rx_access next)
{
    rx_epochs *epochs = &win->epochs;
    rx_lock(&epochs->mutex);
    for (rx_peer *peer = epochs->opened; peer; peer = peer->next_opened) {
        peer->holder = 0;
        rx_epoch_set_phase(peer, RX_PEER_CLOSED);
    }
    epochs->opened = NULL;
    rx_epoch_set_access(epochs, next);
    rx_unlock(&epochs->mutex);
}

rx_status rx_epochs_check_closed(rx_window *win)
{
    if (win->epochs.posted)
        return rx_fail(win, RX_ERR_SYNC, "MPI_Win_free", "the epoch of MPI_Win_post is open");
    if (win->epochs.access > RX_ACCESS_FENCE)
        return rx_epoch_refuse(win, "MPI_Win_free");
    return RX_OK;
}

/* Any error has been reported by the call that ended its epoch. What is left to do here is to tell
 * the other ranks, so that they do not wait. */
void rx_epochs_part(rx_window *win)
{
    rx_route_flush_all(win, RX_REMOTE);
    if (win->comm) {
        rx_routes_settle(win);
        rx_waiter waiter = rx_waiter_for(win, RX_ANY_RANK, RX_FOR_FREE);
        rx_waiter_watch(&waiter);
        rx_window_meet(win);
        rx_waiter_unwatch(&waiter);
    } else if (rx_barrier(win)) {
        rx_window_raise_alarm(win);
    }
    rx_routes_settle(win);
}

void rx_epochs_release(rx_window *win)
{
    rx_party_release(&win->epochs.targets);
    rx_party_release(&win->epochs.origins);
}
