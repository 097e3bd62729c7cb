/* The flushes, and MPI_Win_sync. */
#ifndef RX_EPOCH_FLUSH_H
#define RX_EPOCH_FLUSH_H

#include "epoch/epoch.h"

rx_status rx_flush_all_slowly(rx_window *win, rx_level level, const char *call);
rx_status rx_flush_slowly(rx_window *win, int rank, rx_level level, const char *call);

/* Stores to mapped memory are complete once they are ordered before all that follows. */
RX_INLINE rx_status rx_flush_end(rx_window *win, rx_word *ticks, rx_level level, const char *call,
                                 rx_status status)
{
    atomic_thread_fence(level == RX_REMOTE ? memory_order_seq_cst : memory_order_acq_rel);
    return rx_window_end_call(win, ticks, call, status);
}

RX_INLINE rx_status rx_win_flush(rx_window *win, int rank, rx_level level, const char *call)
{
    rx_peer *peer = rx_peer_if_recent(win, rank);
    if (RX_UNLIKELY(!rx_target_is_open(peer) || !rx_peer_is_idle(peer) ||
                    !rx_target_of(peer)->holder))
        return rx_flush_slowly(win, rank, level, call);
    return rx_flush_end(win, &peer->ticks, level, call, RX_OK);
}

RX_INLINE rx_status rx_win_flush_all(rx_window *win, rx_level level, const char *call)
{
    if (RX_UNLIKELY(rx_epochs_of(win)->access < RX_ACCESS_LOCK || rx_busy_any(win)))
        return rx_flush_all_slowly(win, level, call);
    return rx_flush_end(win, &win->ticks, level, call, RX_OK);
}

RX_INLINE rx_status rx_win_sync(rx_window *win)
{
    return rx_flush_end(win, &win->ticks, RX_REMOTE, "MPI_Win_sync", RX_OK);
}

#endif
