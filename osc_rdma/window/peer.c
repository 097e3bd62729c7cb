#include "window/peer.h"

#include <stdlib.h>

/* A peer's keys lie behind the state of all layers. */
enum {
    DATA_KEY,
    STATE_KEY,
    KEYS_PER_PEER,
    NO_NETWORK = -1
};

static const void *keep_key(rx_peer *peer, int which, const void *key)
{
    const rx_window *win = peer->win;
    size_t room = rx_key_room(win->memory.rma);
    if (!rx_rma_registers(win->memory.rma))
        return NULL;
    return memcpy((char *)peer + win->peer_bytes + (size_t)which * room, key, room);
}

/* The leader's state lies in its own process, so its state link starts from its data link. */
static rx_state_link leader_state_link(rx_peer *leader)
{
    rx_node_row row;
    RX_ASSERT(leader->member.leader == leader->rank);
    rx_directory_node_row(&leader->win->directory, leader->rank, &row);
    return (rx_state_link){
        .state_endpoint = leader->data_endpoint,
        .state_btl_index = leader->data_btl_index,
        .state_address = row.node.segment,
        .state_key = keep_key(leader, STATE_KEY, row.key),
    };
}

/* The other ranks of the node copy the leader's, and differ only in their place. */
static rx_state_link follower_state_link(const rx_peer *peer, const rx_peer *leader)
{
    rx_state_link link = leader->state_link;
    RX_ASSERT(link.state_btl_index != NO_NETWORK && link.state_endpoint == leader->data_endpoint);
    link.state_address += peer->member.local_rank * rx_window_state_size(peer->win);
    return link;
}

static void link_by_network(rx_peer *peer, const void *key, const rx_peer *leader)
{
    const rx_window *win = peer->win;
    const rx_rma *rma = win->memory.rma;
    peer->data_endpoint = rma->ops->endpoint(rma, win->ompi_win->w_group, peer->rank);
    peer->data_btl_index = rma->index;
    peer->data_key = keep_key(peer, DATA_KEY, key);
    peer->state_link = leader ? follower_state_link(peer, leader) : leader_state_link(peer);
}

rx_peer *rx_peer_new(rx_window *win, int rank, const rx_peer *leader)
{
    /* A peer gets cache lines of its own, since threads that aim at different peers write to
     * them. */
    size_t keys = rx_round_up(KEYS_PER_PEER * rx_key_room(win->memory.rma), RX_CACHE_LINE);
    rx_peer *peer = aligned_alloc(RX_CACHE_LINE, win->peer_bytes + keys);
    if (!peer)
        return NULL;
    memset(peer, 0, win->peer_bytes);
    rx_member_row row;
    rx_directory_member_row(&win->directory, rank, &row);
    peer->win = win;
    peer->rank = rank;
    peer->member = row.member;
    peer->base = row.member.base;
    peer->ticks = win->poll_lead;
    peer->size = row.member.size;
    peer->on_device = row.member.on_device;
    peer->disp_unit = row.member.disp_unit;
    peer->post_message[0] = row.member.id;
    peer->post_message[1] = (uint32_t)win->rank;
    if (row.member.leader == win->near_ranks[0]) {
        peer->state = rx_window_state(win, (int)row.member.local_rank);
        peer->stripes = &peer->state->stripes;
    }
    peer->data_btl_index = peer->state_link.state_btl_index = NO_NETWORK;
    if (win->memory.rma)
        link_by_network(peer, row.key, leader);
    return peer;
}
