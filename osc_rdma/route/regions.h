/* Our cache of the regions that a peer has attached to a dynamic window.
 *
 * With it a bad address is refused on every route, and a warm access costs no round trip. Where we
 * can read the peer's memory, it follows the journal there. By message we ask for
 * the regions at an address that we miss, which costs the same however fast the others change.
 *
 * We notice a detach by the stamp in the peer's state if that is on our node. Otherwise each
 * reading subscribes us, and the peer's next detach ends the subscription and changes a word in
 * our state. */
#ifndef RX_ROUTE_REGIONS_H
#define RX_ROUTE_REGIONS_H

#include "memory/attached.h"
#include "route/state.h"

rx_status rx_regions_check_slowly(rx_peer *peer, const rx_op *op);

/* Under the cache's mutex. */
RX_INLINE bool rx_region_cache_is_fresh(const rx_peer *peer)
{
    if (peer->state)
        return peer->state->journal.stamp == rx_link_of(peer)->cache.stamp;
    return peer->win->memory.state->detaches == rx_link_of(peer)->cache.detaches;
}

/* A quick look, which only knows the region that was used last. */
RX_INLINE bool rx_regions_cached_hold(rx_peer *peer, uint64_t low, uint64_t high)
{
    rx_mutex_enter(&rx_link_of(peer)->cache.mutex);
    bool known = rx_regions_recent_covers(&rx_link_of(peer)->cache.regions, low, high) &&
                 rx_region_cache_is_fresh(peer);
    rx_mutex_leave(&rx_link_of(peer)->cache.mutex);
    return known;
}

/* RX_ERR_RANGE unless attached memory holds all of an operation. */
RX_INLINE rx_status rx_regions_check(rx_peer *peer, const rx_op *op)
{
    return rx_regions_cached_hold(peer, op->low, op->high) ? RX_OK
                                                           : rx_regions_check_slowly(peer, op);
}

/* Copies the region that holds an address, and its key. Any wait since an operation's check may
 * have pushed the region out of the cache, so this fetches it again if need be. */
rx_status rx_regions_copy(rx_peer *peer, uint64_t address, bool may_wait, rx_region *copy,
                          void *key);

/* For the routes, under the cache's mutex: enters a region, or with no size removes one. `key` may
 * be NULL. */
rx_status rx_region_cache_learn(rx_peer *peer, rx_journal_entry entry, const void *key);

/* Tells the subscribers that this rank has detached a region. */
rx_status rx_regions_announce_detach(rx_window *win);

#endif
