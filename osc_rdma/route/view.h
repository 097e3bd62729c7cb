/* Our copy of the regions that a peer has attached to a dynamic window.
 *
 * With it a bad address is refused on every route, and a warm access costs no round trip. Where we
 * can read the peer's memory, the copy follows its journal. By message it is a cache: we ask for
 * the regions at an address that we miss, which costs the same however fast the others change.
 *
 * We notice a detach by the stamp in the peer's state if that is on our node. Otherwise each
 * reading subscribes us, and the peer's next detach ends the subscription and adds to a counter in
 * our state. */
#ifndef RX_ROUTE_VIEW_H
#define RX_ROUTE_VIEW_H

#include "route/route.h"

rx_status rx_view_check_slowly(rx_peer *peer, const rx_op *op);

/* Under the view's mutex. */
RX_INLINE bool rx_view_is_fresh(const rx_peer *peer)
{
    if (peer->state)
        return peer->state->journal.stamp == peer->view.stamp;
    return peer->win->state->detaches == peer->view.detaches;
}

/* A quick look, which only knows the region that was used last. */
RX_INLINE bool rx_view_plainly_holds(rx_peer *peer, uint64_t low, uint64_t high)
{
    rx_mutex_enter(&peer->view.mutex);
    bool known = rx_regions_recent_covers(&peer->view.regions, low, high) && rx_view_is_fresh(peer);
    rx_mutex_leave(&peer->view.mutex);
    return known;
}

/* Whether attached memory is known to hold all of an operation, with no word from the peer. */
bool rx_view_holds(rx_peer *peer, const rx_op *op);

/* RX_ERR_RANGE unless attached memory holds all of an operation. */
RX_INLINE rx_status rx_view_check(rx_peer *peer, const rx_op *op)
{
    return rx_view_plainly_holds(peer, op->low, op->high) ? RX_OK : rx_view_check_slowly(peer, op);
}

/* Tells the subscribers that this rank has detached a region. */
rx_status rx_view_announce(rx_window *win);

#endif
