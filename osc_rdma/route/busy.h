/* The peers that may have unfinished operations, so that a flush of all costs nothing for the rest.
 *
 *   idle -> busy       under the list's mutex, after the peer was given work
 *   busy -> in doubt   under it too, when no thread walks the list; only with threads
 *   in doubt -> busy, or idle, by what the route then says
 *
 * A peer is in the list unless it is idle. A flush skips an idle peer with no mutex, so no peer may
 * pass for idle before it is known to be.
 *
 * Memory order: whoever gives work fences, and then reads the load. Whoever doubts writes the load,
 * fences, and then looks for work. So either sees the other. */
#ifndef RX_ROUTE_BUSY_H
#define RX_ROUTE_BUSY_H

#include "route/backlog.h"

void rx_busy_enlist(rx_peer *peer);

/* Called after giving a peer work. */
RX_INLINE void rx_busy_mark(rx_peer *peer)
{
    if (RX_UNLIKELY(rx_threaded))
        atomic_thread_fence(memory_order_seq_cst);
    if (RX_UNLIKELY(rx_link_of(peer)->load != RX_PEER_BUSY))
        rx_busy_enlist(peer);
}

RX_INLINE bool rx_peer_is_idle(const rx_peer *peer)
{
    return rx_link_of(peer)->load == RX_PEER_IDLE;
}

RX_INLINE bool rx_busy_any(const rx_window *win)
{
    return atomic_load_explicit(&rx_routing_of(win)->busy.count, memory_order_acquire) != 0;
}

rx_status rx_busy_flush(rx_window *win, rx_level level);

#endif
