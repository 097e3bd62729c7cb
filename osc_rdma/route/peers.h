/* Making peers on first use. */
#ifndef RX_ROUTE_PEERS_H
#define RX_ROUTE_PEERS_H

#include "route/state.h"

rx_peer *rx_peers_make(rx_window *win, int rank);

/* NULL with no memory. Safe in callbacks. */
RX_INLINE rx_peer *rx_peer_at(rx_window *win, int rank)
{
    rx_peer *peer = rx_peer_if_recent(win, rank);
    return RX_LIKELY(peer) ? peer : rx_peers_make(win, rank);
}

void rx_peers_delete(rx_window *win);

#endif
