/* The peers that a window has made, which are those that this rank has used.
 *
 * An array by the low bits of the rank has the most recent, and in a small window all. A table has
 * the rest. No peer is removed while the window is in use.
 *
 * Memory order: a peer is entered with release once it is whole, and found with acquire. */
#ifndef RX_WINDOW_PEER_SET_H
#define RX_WINDOW_PEER_SET_H

#include "window/peer.h"

/* Both take any number for a rank, and give NULL if it has no peer. rx_peer_if_recent may miss one
 * that exists. */
RX_INLINE rx_peer *rx_peer_if_recent(const rx_window *win, int rank)
{
    rx_peer *peer = atomic_load_explicit(&win->peers.recent[(unsigned)rank & win->peers.mask],
                                         memory_order_acquire);
    return RX_LIKELY(peer && peer->rank == rank) ? peer : NULL;
}

rx_peer *rx_peer_find_slowly(rx_window *win, int rank);

RX_INLINE rx_peer *rx_peer_find(rx_window *win, int rank)
{
    rx_peer *peer = rx_peer_if_recent(win, rank);
    return RX_LIKELY(peer) ? peer : rx_peer_find_slowly(win, rank);
}

/* Enters a peer, and returns the one that its rank now has, which is another if a thread was
 * faster. NULL with no memory. */
rx_peer *rx_peer_enter(rx_peer *peer);

/* Each peer's `older` leads to all the others. */
RX_INLINE rx_peer *rx_newest_peer(const rx_window *win)
{
    return atomic_load_explicit(&win->peers.newest, memory_order_acquire);
}

/* Empties the set, and gives what was its newest. */
rx_peer *rx_peer_set_clear(rx_window *win);

#endif
