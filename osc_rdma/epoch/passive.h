/* Locks, flushes and MPI_Win_sync. `unchecked` is MPI_MODE_NOCHECK. */
#ifndef RX_EPOCH_PASSIVE_H
#define RX_EPOCH_PASSIVE_H

#include "epoch/epoch.h"

rx_status rx_win_lock(rx_window *win, int rank, bool exclusive, bool unchecked);
rx_status rx_win_unlock(rx_window *win, int rank);
rx_status rx_win_lock_all(rx_window *win, bool unchecked);
rx_status rx_win_unlock_all(rx_window *win);

/* The user now holds a pointer into the memory of a rank, which an open lock must cover. */
rx_status rx_expose(rx_window *win, int rank);

rx_status rx_flush_all_slowly(rx_window *win, rx_level level, const char *call);
rx_status rx_flush_slowly(rx_window *win, int rank, rx_level level, const char *call);

/* Stores to mapped memory are complete once they are ordered before all that follows. */
RX_INLINE rx_status rx_flush_end(rx_window *win, rx_word *ticks, rx_level level, const char *call,
                                 rx_status status)
{
    atomic_thread_fence(level == RX_REMOTE ? memory_order_seq_cst : memory_order_acq_rel);
    rx_window_tick(win, ticks);
    return rx_window_conclude(win, call, status);
}

RX_INLINE rx_status rx_win_flush(rx_window *win, int rank, rx_level level, const char *call)
{
    rx_peer *peer = rx_window_has_rank(win, rank) ? win->peers[rank] : NULL;
    if (RX_UNLIKELY(!peer || peer->load != RX_PEER_IDLE || peer->phase != RX_PEER_OPEN ||
                    !peer->holder))
        return rx_flush_slowly(win, rank, level, call);
    return rx_flush_end(win, &peer->ticks, level, call, RX_OK);
}

RX_INLINE rx_status rx_win_flush_all(rx_window *win, rx_level level, const char *call)
{
    if (RX_UNLIKELY(win->epochs.access < RX_ACCESS_LOCK || rx_route_any_is_busy(win)))
        return rx_flush_all_slowly(win, level, call);
    return rx_flush_end(win, &win->ticks, level, call, RX_OK);
}

RX_INLINE rx_status rx_win_sync(rx_window *win)
{
    return rx_flush_end(win, &win->ticks, RX_REMOTE, "MPI_Win_sync", RX_OK);
}

#endif
