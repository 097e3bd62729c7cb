#include "epoch/flush.h"

rx_status rx_flush_slowly(rx_window *win, int rank, rx_level level, const char *call)
{
    RX_IN_CALL();
    bool nobody = rank == MPI_PROC_NULL;
    if (!nobody && !rx_window_has_rank(win, rank))
        return rx_epoch_refuse_rank(win, rank, call);
    rx_access access = rx_epochs_of(win)->access;
    rx_peer *peer = rx_peer_find(win, rank);
    bool open = rx_target_is_open(peer);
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
    RX_IN_CALL();
    if (rx_epochs_of(win)->access < RX_ACCESS_LOCK)
        rx_tolerate(win, RX_LOOSE_FLUSH, call);
    rx_calling(call);
    return rx_flush_end(win, &win->ticks, level, call, rx_route_complete_all(win, level));
}
