#include "window/peer.h"

#include <stdlib.h>

#include "window/dynamic.h"

enum {
    DATA_HANDLE,
    STATE_HANDLE,
    HANDLES_PER_MEMBER
};

static rx_handle *handle_of(const rx_window *win, int rank, int which)
{
    if (!win->handles)
        return NULL;
    size_t index = (size_t)rank * HANDLES_PER_MEMBER + (size_t)which;
    return (rx_handle *)(win->handles + index * rx_window_handle_size(win));
}

/* The leader's state lies in its own process, so its state link starts from its data link. */
static rx_state_link leader_state_link(const rx_peer *leader)
{
    const rx_window *win = leader->win;
    return (rx_state_link){
        .state_endpoint = leader->data_endpoint,
        .state_btl_index = leader->data_btl_index,
        .state_address = win->members[leader->rank].segment,
        .state_handle = handle_of(win, leader->rank, STATE_HANDLE),
    };
}

/* The other ranks of the node copy the leader's, and differ only in their place. */
static rx_state_link follower_state_link(const rx_peer *peer, const rx_peer *leader)
{
    const rx_window *win = peer->win;
    rx_state_link link = leader->state_link;
    link.state_address += win->members[peer->rank].slot * rx_state_size(win->size);
    return link;
}

static void link_by_btl(rx_peer *peer, const rx_peer *leader)
{
    const rx_window *win = peer->win;
    const rx_rail *rail = win->plan.rail;
    peer->data_endpoint = rx_btl_rdma_endpoint(win->host->w_group, peer->rank, rail->btl);
    peer->data_btl_index = rail->index;
    peer->data_handle = handle_of(win, peer->rank, DATA_HANDLE);
    peer->state_link = leader ? follower_state_link(peer, leader) : leader_state_link(peer);
}

static rx_state_access state_access(const rx_peer *peer)
{
    const rx_plan *plan = &peer->win->plan;
    if (peer->route == RX_MESSAGE)
        return RX_STATE_BY_MESSAGE;
    /* Unless the card's atomics agree with the CPU's, even a rank's own state goes by the card. */
    if (plan->uses_rdma && !plan->all_map_state &&
        !(peer->state && rx_btl_is_coherent(plan->rail->btl)))
        return RX_STATE_BY_BTL;
    return RX_STATE_BY_CPU;
}

rx_peer *rx_peer_new(rx_window *win, int rank, const rx_peer *leader)
{
    /* On lines of its own, since threads that aim at different peers write to them. */
    rx_peer *peer = aligned_alloc(RX_CACHE_LINE, rx_round_up(sizeof *peer, RX_CACHE_LINE));
    if (!peer)
        return NULL;
    memset(peer, 0, sizeof *peer);
    const rx_member *member = &win->members[rank];
    peer->win = win;
    peer->rank = rank;
    peer->route = rx_window_route(win, rank);
    peer->base = peer->route == RX_MAPPED ? rx_window_mapping(win, rank) : member->base;
    peer->ticks = win->poll_lead;
    peer->size = member->size;
    peer->on_device = member->on_device;
    peer->disp_unit = member->disp_unit;
    peer->view.regions.handle_size = rx_window_handle_size(win);
    if (rx_window_is_near(win, rank)) {
        peer->state = rx_window_state(win, rank);
        peer->stripes = &peer->state->stripes;
    }
    peer->state_access = state_access(peer);
    peer->data_btl_index = peer->state_link.state_btl_index = RX_NO_RAIL;
    if (win->plan.uses_rdma)
        link_by_btl(peer, leader);
    return peer;
}

void rx_peer_delete(rx_peer *peer)
{
    rx_regions_clear(&peer->view.regions);
    free(peer);
}
