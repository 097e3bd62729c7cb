/* Operations and flushes, whatever route a peer has. */
#ifndef RX_ROUTE_ROUTE_H
#define RX_ROUTE_ROUTE_H

#include "route/busy.h"
#include "route/peers.h"

RX_INLINE rx_status rx_route_submit(rx_peer *peer, const rx_op *op)
{
    RX_ASSERT(op->bytes && op->low < op->high);
    rx_status status = rx_link_of(peer)->route->submit(peer, op);
    if (!peer->mapped)
        rx_busy_mark(peer);
    return status;
}

RX_INLINE rx_status rx_route_notify(rx_peer *peer, const rx_op *op)
{
    rx_status status = rx_link_of(peer)->route->notify(peer, op);
    if (!peer->mapped)
        rx_busy_mark(peer);
    return status;
}

/* Completes what has been issued, which leaves out the backlog. */
RX_INLINE rx_status rx_route_flush(rx_peer *peer, rx_level level)
{
    if (rx_peer_is_idle(peer))
        return RX_OK;
    const rx_route *route = rx_link_of(peer)->route;
    rx_status status = route->push(peer, level);
    return rx_first_error(status, route->wait(peer, level));
}

RX_INLINE bool rx_route_can_offer(const rx_peer *peer)
{
    return rx_link_of(peer)->route->offer != NULL;
}

/* See the table's `offer`. */
RX_INLINE rx_status rx_route_offer(rx_peer *peer, const rx_op *op, bool *taken)
{
    const rx_route *route = rx_link_of(peer)->route;
    *taken = false;
    rx_status status = route->offer ? route->offer(peer, op, taken) : RX_OK;
    if (*taken)
        rx_busy_mark(peer);
    return status;
}

/* Completes an accumulate under the update lock. A flush of offers could need that lock itself. */
RX_INLINE rx_status rx_route_update(rx_peer *peer, const rx_op *op)
{
    rx_status status = rx_route_submit(peer, op);
    return rx_route_can_offer(peer) ? status
                                    : rx_first_error(status, rx_route_flush(peer, RX_REMOTE));
}

/* Completes all calls so far, the backlog included. */
RX_INLINE rx_status rx_route_complete(rx_peer *peer, rx_level level)
{
    rx_backlog_await(peer);
    return rx_route_flush(peer, level);
}

/* The same for all peers. */
RX_INLINE rx_status rx_route_complete_all(rx_window *win, rx_level level)
{
    return rx_busy_any(win) ? rx_busy_flush(win, level) : RX_OK;
}

#endif
