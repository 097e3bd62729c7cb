#include "epoch/lock_all.h"

#include <stdlib.h>

#include "epoch/epoch.h"
#include "epoch/lockset.h"

/* Releases the locks that need no flush, from the newest on, and returns whether those were all.
 * Each release is a fence too. */
static bool release_at_once(const rx_epochs *epochs)
{
    for (rx_peer *peer = epochs->opened; peer; peer = rx_target_of(peer)->next_opened) {
        if (!rx_sync_release_at_once(peer, rx_target_of(peer)->held))
            return false;
        rx_target_of(peer)->held = 0;
    }
    return epochs->opened;
}

RX_NOINLINE static rx_status release_all(rx_window *win, rx_status status)
{
    rx_epochs *epochs = rx_epochs_of(win);
    for (rx_peer *peer = epochs->opened; peer; peer = rx_target_of(peer)->next_opened)
        status = rx_first_error(status, rx_sync_start_release(peer, rx_target_of(peer)->held));
    status = rx_first_error(status, rx_route_complete_all(win, RX_REMOTE));
    atomic_thread_fence(memory_order_seq_cst);
    for (rx_peer *peer = epochs->opened; peer; peer = rx_target_of(peer)->next_opened) {
        status = rx_first_error(status, rx_sync_finish_release(peer, rx_target_of(peer)->held));
        rx_target_of(peer)->held = 0;
    }
    if (epochs->holds_global) {
        rx_peer *owner = rx_peer_find(win, RX_GLOBAL_RANK);
        status = rx_first_error(
            status, rx_sync_of(owner)->unlock(owner, RX_WORD(global_lock), RX_LOCK_READER));
    }
    epochs->holds_global = false;
    return status;
}

static rx_status end_lock_all(rx_window *win, const char *call, rx_status status)
{
    if (rx_busy_any(win) || !release_at_once(rx_epochs_of(win)))
        status = release_all(win, status);
    rx_epoch_close_all(win, RX_ACCESS_NONE);
    return rx_window_end_call(win, &win->ticks, call, status);
}

static rx_status lock_global(rx_window *win)
{
    rx_peer *owner = rx_peer_at(win, RX_GLOBAL_RANK);
    rx_status status =
        owner ? rx_sync_lock(owner, RX_WORD(global_lock), RX_LOCK_READER) : RX_ERR_MEMORY;
    rx_epochs_of(win)->holds_global = !status;
    return status;
}

RX_INLINE void open_locked(rx_peer *peer)
{
    rx_target_of(peer)->holder = rx_target_of(peer)->held = RX_LOCK_READER;
    rx_epoch_enlist(peer);
    rx_epoch_set_phase(peer, RX_TARGET_OPEN);
}

/* Takes all ranks' locks with no wait. It succeeds only in a window on one node, where no rank
 * holds an exclusive lock or waits for one. */
static bool lock_at_once(rx_window *win)
{
    if (rx_threaded || win->local_size != win->size)
        return false;
    for (int rank = 0; rank < win->size; rank++) {
        rx_peer *peer = rx_peer_if_recent(win, rank);
        if (!peer || !rx_sync_lock_at_once(peer, RX_WORD(lock), RX_LOCK_READER)) {
            while (rank--)
                rx_lock_release(&rx_peer_find(win, rank)->state->lock, RX_LOCK_READER);
            return false;
        }
    }
    for (int rank = 0; rank < win->size; rank++)
        open_locked(rx_peer_find(win, rank));
    return true;
}

RX_NOINLINE static rx_status lock_every_rank(rx_window *win)
{
    rx_epochs *epochs = rx_epochs_of(win);
    if (!epochs->lock_requests)
        epochs->lock_requests = malloc((size_t)win->size * sizeof *epochs->lock_requests);
    for (int rank = 0; rank < win->size; rank++) {
        rx_peer *peer = rx_peer_at(win, rank);
        if (!peer || !epochs->lock_requests)
            return RX_ERR_MEMORY;
        epochs->lock_requests[rank] =
            (rx_lock_request){peer, RX_WORD(lock), RX_LOCK_READER, false, 0};
    }
    rx_status status = rx_lockset_take(epochs->lock_requests, win->size, RX_ALL_ALIKE);
    rx_mutex_enter(&epochs->mutex);
    for (int rank = 0; !status && rank < win->size; rank++)
        open_locked(epochs->lock_requests[rank].peer);
    rx_mutex_leave(&epochs->mutex);
    return status;
}

/* Memory that the user can load from is locked now, and the rest on first use. */
static rx_status lock_on_demand(rx_window *win, const char *call)
{
    rx_peer *peer;
    rx_status status = RX_OK;
    bool queried = rx_epochs_of(win)->queried;
    int first = queried ? 0 : win->local_rank;
    int last = queried ? win->local_size - 1 : win->local_rank;
    for (int local = first; !status && local <= last; local++)
        status = rx_epoch_admit(win, win->near_ranks[local], call, &peer);
    return status;
}

rx_status rx_win_lock_all(rx_window *win, bool unchecked)
{
    static const char call[] = "MPI_Win_lock_all";
    rx_epochs *epochs = rx_epochs_of(win);
    rx_calling(call);
    if (epochs->no_locks)
        rx_tolerate(win, RX_LOOSE_NO_LOCKS, call);
    if (epochs->access != RX_ACCESS_NONE && !rx_epoch_make_way(win, epochs->access, call))
        return rx_epoch_refuse(win, call);
    epochs->locks_on_use = !unchecked && epochs->on_demand;
    rx_epoch_set_access(epochs, RX_ACCESS_LOCK_ALL);

    rx_status status = RX_OK;
    if (epochs->locks_on_use)
        status = lock_on_demand(win, call);
    else if (!unchecked && epochs->two_level)
        status = lock_global(win);
    else if (!unchecked && !lock_at_once(win))
        status = lock_every_rank(win);
    return status || win->fault.broken ? end_lock_all(win, call, status) : RX_OK;
}

rx_status rx_win_unlock_all(rx_window *win)
{
    static const char call[] = "MPI_Win_unlock_all";
    if (rx_epochs_of(win)->access != RX_ACCESS_LOCK_ALL)
        return rx_epoch_refuse(win, call);
    rx_calling(call);
    return end_lock_all(win, call, RX_OK);
}

rx_status rx_epoch_cover(rx_window *win, int rank)
{
    static const char call[] = "MPI_Win_shared_query";
    rx_calling(call);
    rx_epochs_of(win)->queried = true;
    rx_peer *peer = rx_peer_find(win, rank);
    rx_status status = RX_OK;
    if (rx_epochs_of(win)->access == RX_ACCESS_LOCK_ALL)
        status = rx_epoch_admit(win, rank, call, &peer);
    return status || !peer ? status : rx_window_conclude(win, call, rx_sync_wait_for_grant(peer));
}
