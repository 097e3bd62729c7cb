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
    rx_peer *peer = rx_peer_new(win, rank, leader), *first = NULL;
    if (!peer)
        return NULL;
    rx_link *link = rx_link_of(peer);
    link->route = rx_path_to(win, rank)->route;
    link->sync = rx_path_to(win, rank)->sync;
    link->sync_by_cpu = link->sync->by_cpu;
    link->cache.regions.key_size = rx_key_room(win->memory.rma);
    RX_ASSERT(peer->state || !link->sync_by_cpu);
    if (!link->route->open(peer) && atomic_compare_exchange_strong(&win->peers[rank], &first, peer))
        return peer;
    delete_peer(peer);
    return first;
}

/* The leader comes first, since the other ranks of its node copy its state link. */
rx_peer *rx_peers_make(rx_window *win, int rank)
{
    if (!rx_peer_needs_leader(win, rank))
        return publish_peer(win, rank, NULL);
    const rx_peer *leader = win->peers[win->members[rank].leader];
    if (!leader)
        leader = publish_peer(win, win->members[rank].leader, NULL);
    return leader ? publish_peer(win, rank, leader) : NULL;
}

void rx_peers_delete(rx_window *win)
{
    for (int rank = 0; rank < win->size; rank++) {
        if (win->peers[rank])
            delete_peer(win->peers[rank]);
        win->peers[rank] = NULL;
    }
}
