#include "epoch/epoch.h"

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
    return texts[rx_epochs_of(win)->access];
}

rx_status rx_epoch_refuse(const rx_window *win, const char *call)
{
    return rx_fail(win, RX_ERR_SYNC, call, "%s", rx_epoch_describe(win));
}

rx_status rx_epoch_admit_slowly(rx_window *win, int rank, const char *call, rx_peer **found)
{
    if (!rx_window_has_rank(win, rank))
        return rx_epoch_refuse_rank(win, rank, call);
    rx_peer *peer = *found = rx_peer_at(win, rank);
    if (!peer)
        return rx_fail(win, RX_ERR_MEMORY, call, "out of memory");

    rx_epochs *epochs = rx_epochs_of(win);
    rx_mutex_enter(&epochs->mutex);
    rx_access access = epochs->access;
    bool closed = rx_target_of(peer)->phase == RX_TARGET_CLOSED,
         passive = access == RX_ACCESS_LOCK_ALL;
    bool opens = closed && (passive || access == RX_ACCESS_FENCE);
    bool locks = opens && passive && epochs->locks_on_use;
    if (opens) {
        rx_target_of(peer)->holder = passive ? RX_LOCK_READER : 0;
        rx_epoch_set_phase(peer, locks ? RX_TARGET_OPENING : RX_TARGET_OPEN);
        rx_epoch_enlist(peer);
    }
    rx_mutex_leave(&epochs->mutex);

    if (closed && !opens)
        return RX_ERR_SYNC;
    /* If taking the lock fails, the window is broken, and the next synchronisation reports that. */
    if (locks) {
        rx_epoch_acquire(peer, true);
        rx_epoch_set_phase(peer, RX_TARGET_OPEN);
    }
    for (unsigned turns = 0; rx_target_of(peer)->phase == RX_TARGET_OPENING;)
        rx_pause(&turns);
    return RX_OK;
}

/* Under the mutex. */
static void close_all(rx_epochs *epochs, rx_access next)
{
    for (rx_peer *peer = epochs->opened; peer; peer = rx_target_of(peer)->next_opened) {
        rx_target *target = rx_target_of(peer);
        RX_ASSERT(!target->held);
        target->holder = 0;
        target->nested = false;
        rx_epoch_set_phase(peer, RX_TARGET_CLOSED);
    }
    epochs->opened = NULL;
    epochs->locks_on_use = false;
    rx_epoch_set_access(epochs, next);
}

void rx_epoch_close_all(rx_window *win, rx_access next)
{
    rx_mutex_enter(&rx_epochs_of(win)->mutex);
    close_all(rx_epochs_of(win), next);
    rx_mutex_leave(&rx_epochs_of(win)->mutex);
}

/* Ends an open epoch that is in a new one's way, if that is tolerated. Threads that lock different
 * targets may get here at once, and a later one must not undo the first one's lock. */
bool rx_epoch_make_way(rx_window *win, rx_access open, const char *call)
{
    rx_epochs *epochs = rx_epochs_of(win);
    rx_mutex_enter(&epochs->mutex);
    bool over = open == RX_ACCESS_FENCE && !epochs->opened;
    rx_mutex_leave(&epochs->mutex);
    if (over)
        return true;
    rx_loose kind = open == RX_ACCESS_START ? RX_LOOSE_LOCK_AND_START : RX_LOOSE_AFTER_FENCE;
    if (open > RX_ACCESS_START || !rx_tolerate(win, kind, call))
        return false;
    /* If this fails, the window is broken, and the call that opens the new epoch reports that. */
    rx_route_complete_all(win, RX_REMOTE);
    rx_mutex_enter(&epochs->mutex);
    if (epochs->access == open)
        close_all(epochs, RX_ACCESS_NONE);
    rx_mutex_leave(&epochs->mutex);
    return true;
}
