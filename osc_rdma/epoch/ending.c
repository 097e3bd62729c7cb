#include "epoch/ending.h"

#include <stdlib.h>

#include "epoch/fence.h"
#include "epoch/party.h"
#include "epoch/passive.h"
#include "epoch/pscw.h"

/* Other ranks may be waiting for the locks or the complete. An open post needs nothing, since the
 * last barrier waits for its origins. */
rx_status rx_epochs_close(rx_window *win)
{
    static const char call[] = "MPI_Win_free";
    rx_epochs *epochs = &win->epochs;
    if (!epochs->posted && !epochs->started && epochs->access <= RX_ACCESS_FENCE)
        return RX_OK;
    if (!rx_tolerate(win, RX_LOOSE_FREE, call))
        return epochs->posted ? rx_fail(win, RX_ERR_SYNC, call, "the epoch of MPI_Win_post is open")
                              : rx_epoch_refuse(win, call);
    if (epochs->started)
        rx_win_complete(win);
    if (epochs->access == RX_ACCESS_LOCK_ALL)
        rx_win_unlock_all(win);
    for (int rank = 0; epochs->locks && rank < win->size; rank++) {
        if (win->peers[rank] && win->peers[rank]->holder)
            rx_win_unlock(win, rank);
    }
    rx_calling(call);
    return RX_OK;
}

/* Any error has been reported by the call that ended its epoch. What is left to do here is to tell
 * the other ranks, so that they do not wait. */
void rx_epochs_part(rx_window *win)
{
    rx_route_flush_all(win, RX_REMOTE);
    if (win->comm) {
        rx_routes_settle(win);
        rx_window_meet(win);
    } else if (rx_barrier(win)) {
        rx_window_raise_alarm(win);
    }
    rx_routes_settle(win);
}

/* What is behind a lock that has yet to be granted may never complete. */
static void finish(rx_window *win)
{
    if (!win->epochs.lazy && !win->epochs.locks_on_use)
        rx_route_flush_all(win, RX_REMOTE);
}

void rx_epochs_finish_all(void)
{
    rx_calling("MPI_Finalize");
    rx_windows_each(finish);
}

void rx_epochs_release(rx_window *win)
{
    rx_party_release(&win->epochs.targets);
    rx_party_release(&win->epochs.origins);
    free(win->epochs.claims);
}
