#include "epoch/fence.h"

#include "epoch/epoch.h"

/* A dissemination barrier: in each round a rank signals the one at twice the last distance. With
 * `behind`, a signal follows the earlier operations to its rank.
 *
 * It runs on counters in the window's state, since a window has no communicator of its own, and
 * Open MPI's barriers cannot order a signal behind our operations. */
static rx_status disseminate(rx_window *win, bool behind)
{
    uint64_t count = ++rx_epochs_of(win)->fences;
    rx_status status = win->fault.broken;
    for (unsigned round = 0; !status && (1U << round) < (unsigned)win->size; round++) {
        int rank = (int)(((unsigned)win->rank + (1U << round)) % (unsigned)win->size);
        size_t word = RX_WORD(barrier) + round * sizeof(rx_word);
        rx_peer *partner = rx_peer_at(win, rank);
        if (!partner)
            return rx_window_break(win, rank, RX_ERR_MEMORY);
        const rx_sync *sync = rx_sync_of(partner);
        status = (behind ? sync->signal : sync->notify)(partner, word, 1);
        int source =
            (int)(((unsigned)(win->rank + win->size) - (1U << round)) % (unsigned)win->size);
        if (!status)
            status = rx_waiter_reach(rx_waiter_for(win, source, RX_FOR_ARRIVAL),
                                     &win->memory.state->barrier[round], count);
        if (!status)
            status = rx_sync_drain_sends(partner);
    }
    return status;
}

rx_status rx_barrier(rx_window *win)
{
    return disseminate(win, false);
}

static rx_status complete_and_meet(rx_window *win, bool alone)
{
    /* With two ranks, only our own next operations could overtake this epoch's, and they queue
     * behind them. So the signal can follow the operations, with no wait for their completion
     * unless results are due. */
    bool pair = alone && win->size == 2 && !rx_epochs_of(win)->queried;
    rx_status status = pair ? rx_sync_prepare_signals(win) : rx_route_complete_all(win, RX_REMOTE);
    return status ? status : disseminate(win, pair);
}

rx_status rx_win_fence(rx_window *win, bool last)
{
    static const char call[] = "MPI_Win_fence";
    const rx_epochs *epochs = rx_epochs_of(win);
    bool alone = epochs->access <= RX_ACCESS_FENCE && !epochs->posted && !epochs->started;
    if (!alone)
        rx_tolerate(win, RX_LOOSE_FENCE, call);
    rx_calling(call);
    rx_status status = complete_and_meet(win, alone);
    if (epochs->access <= RX_ACCESS_FENCE)
        rx_epoch_close_all(win, last ? RX_ACCESS_NONE : RX_ACCESS_FENCE);
    rx_window_tick_seldom(win, &win->ticks);
    return rx_window_conclude(win, call, status);
}
