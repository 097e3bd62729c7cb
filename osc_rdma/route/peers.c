#include "route/peers.h"

#include <stdlib.h>

static void delete_peer(rx_peer *peer)
{
    rx_link *link = rx_link_of(peer);
    if (link->channel || link->rdma)
        link->route->close(peer);
    rx_regions_clear(&link->cache.regions);
    free(peer);
}

/* Threads may race to make a peer. It is published whole, and the loser's copy goes. */
static rx_peer *publish_peer(rx_window *win, int rank, const rx_peer *leader)
{
    rx_peer *peer = rx_peer_new(win, rank, leader);
    if (!peer)
        return NULL;
    rx_link *link = rx_link_of(peer);
    link->route = rx_path_to(win, rank)->route;
    link->sync = rx_path_to(win, rank)->sync;
    link->sync_by_cpu = link->sync->by_cpu;
    link->is_far = !rx_window_is_near(win, rank);
    link->cache.regions.key_size = rx_key_room(win->memory.rma);
    RX_ASSERT(peer->state || !link->sync_by_cpu);
    rx_peer *first = link->route->open(peer) ? NULL : rx_peer_enter(peer);
    if (first != peer)
        delete_peer(peer);
    return first;
}

/* The leader comes first, since the other ranks of its node copy its state link. */
rx_peer *rx_peers_make(rx_window *win, int rank)
{
    rx_peer *known = rx_peer_find_slowly(win, rank);
    if (known)
        return known;
    int needed = rx_peer_needs_leader(win, rank);
    if (needed < 0)
        return publish_peer(win, rank, NULL);
    const rx_peer *leader = rx_peer_at(win, needed);
    return leader ? publish_peer(win, rank, leader) : NULL;
}

void rx_peers_delete(rx_window *win)
{
    for (rx_peer *peer = rx_peer_set_clear(win), *older; peer; peer = older) {
        older = peer->older;
        delete_peer(peer);
    }
}
