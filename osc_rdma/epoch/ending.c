#include "epoch/ending.h"

#include <stdlib.h>

#include "epoch/epoch.h"
#include "epoch/group.h"
#include "epoch/lock.h"
#include "epoch/lock_all.h"
#include "epoch/pscw.h"
#include "window/table.h"

/* Other ranks may be waiting for our locks or our MPI_Win_complete. An open post needs nothing,
 * since the barrier in MPI_Win_free waits for its origins. */
rx_status rx_epochs_close(rx_window *win)
{
    static const char call[] = "MPI_Win_free";
    rx_epochs *epochs = rx_epochs_of(win);
    if (!epochs->posted && !epochs->started && epochs->access <= RX_ACCESS_FENCE)
        return RX_OK;
    if (!rx_tolerate(win, RX_LOOSE_FREE, call))
        return epochs->posted ? rx_fail(win, RX_ERR_SYNC, call, "the epoch of MPI_Win_post is open")
                              : rx_epoch_refuse(win, call);
    if (epochs->started)
        rx_win_complete(win);
    if (epochs->access == RX_ACCESS_LOCK_ALL)
        rx_win_unlock_all(win);
    for (const rx_peer *peer = rx_newest_peer(win); epochs->locks && peer; peer = peer->older) {
        if (rx_target_of(peer)->holder)
            rx_win_unlock(win, peer->rank);
    }
    rx_calling(call);
    return RX_OK;
}

/* A window with lazy locks is left out, since operations behind a lock that is not yet granted may
 * never complete. */
static void finish(rx_window *win)
{
    if (!rx_epochs_of(win)->lazy && !rx_epochs_of(win)->locks_on_use)
        rx_route_complete_all(win, RX_REMOTE);
}

void rx_epochs_finish_all(void)
{
    RX_EXCLUDE_THREAD();
    rx_calling("MPI_Finalize");
    rx_windows_each(finish);
}

void rx_epochs_release(rx_window *win)
{
    rx_group_release(&rx_epochs_of(win)->targets);
    rx_group_release(&rx_epochs_of(win)->origins);
    free(rx_epochs_of(win)->lock_requests);
    free(rx_epochs_of(win)->counters);
}
