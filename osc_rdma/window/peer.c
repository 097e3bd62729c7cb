#include "window/peer.h"

#include <stdlib.h>

enum {
    DATA_KEY,
    STATE_KEY,
    KEYS_PER_MEMBER,
    NO_NETWORK = -1
};

static const void *key_of(const rx_window *win, int rank, int which)
{
    size_t index = (size_t)rank * KEYS_PER_MEMBER + (size_t)which;
    return win->keys ? win->keys + index * rx_key_room(win->memory.rma) : NULL;
}

/* The leader's state lies in its own process, so its state link starts from its data link. */
static rx_state_link leader_state_link(const rx_peer *leader)
{
    const rx_window *win = leader->win;
    RX_ASSERT(win->members[leader->rank].leader == leader->rank);
    return (rx_state_link){
        .state_endpoint = leader->data_endpoint,
        .state_btl_index = leader->data_btl_index,
        .state_address = win->members[leader->rank].segment,
        .state_key = key_of(win, leader->rank, STATE_KEY),
    };
}

/* The other ranks of the node copy the leader's, and differ only in their place. */
static rx_state_link follower_state_link(const rx_peer *peer, const rx_peer *leader)
{
    const rx_window *win = peer->win;
    rx_state_link link = leader->state_link;
    RX_ASSERT(link.state_btl_index != NO_NETWORK && link.state_endpoint == leader->data_endpoint);
    link.state_address += win->members[peer->rank].local_rank * rx_state_size(win->size);
    return link;
}

static void link_by_network(rx_peer *peer, const rx_peer *leader)
{
    const rx_window *win = peer->win;
    const rx_rma *rma = win->memory.rma;
    peer->data_endpoint = rma->ops->endpoint(rma, win->host->w_group, peer->rank);
    peer->data_btl_index = rma->index;
    peer->data_key = key_of(win, peer->rank, DATA_KEY);
    peer->state_link = leader ? follower_state_link(peer, leader) : leader_state_link(peer);
}

rx_peer *rx_peer_new(rx_window *win, int rank, const rx_peer *leader)
{
    /* On lines of its own, since threads that aim at different peers write to them. */
    rx_peer *peer = aligned_alloc(RX_CACHE_LINE, win->peer_bytes);
    if (!peer)
        return NULL;
    memset(peer, 0, win->peer_bytes);
    const rx_member *member = &win->members[rank];
    peer->win = win;
    peer->rank = rank;
    peer->base = member->base;
    peer->ticks = win->poll_lead;
    peer->size = member->size;
    peer->on_device = member->on_device;
    peer->disp_unit = member->disp_unit;
    if (rx_window_is_near(win, rank)) {
        peer->state = rx_window_state(win, rank);
        peer->stripes = &peer->state->stripes;
    }
    peer->data_btl_index = peer->state_link.state_btl_index = NO_NETWORK;
    if (win->memory.rma)
        link_by_network(peer, leader);
    return peer;
}
