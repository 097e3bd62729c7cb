#include "setup/node.h"

#include <stdlib.h>

#include "setup/placement.h"
#include "setup/survey.h"

static int compare_nodes(const void *a, const void *b)
{
    uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

static bool any_node_is_shared(const rx_setup *self)
{
    /* The offers are not in use yet, and are larger than a node's name. */
    uint64_t *nodes = (uint64_t *)self->offers;
    size_t count = (size_t)self->win->size;
    for (size_t i = 0; i < count; i++)
        nodes[i] = self->hellos[i].node;
    qsort(nodes, count, sizeof *nodes, compare_nodes);
    for (size_t i = 1; i < count; i++) {
        if (nodes[i] == nodes[i - 1])
            return true;
    }
    return false;
}

void rx_find_node(rx_setup *self)
{
    const rx_window *win = self->win;
    self->local_size = 0;
    for (int rank = 0; rank < win->size; rank++) {
        if (!rx_setup_is_near(self, rank))
            continue;
        if (self->local_size == 0)
            self->leader = rank;
        if (rank == win->rank)
            self->local_rank = self->local_size;
        self->local_size++;
    }
    self->one_node = self->local_size == win->size;
    self->any_node_shared =
        self->sharing != RX_SHARE_NOTHING && (self->local_size > 1 || any_node_is_shared(self));
    if (win->flavor == MPI_WIN_FLAVOR_SHARED && !self->one_node)
        rx_setup_fail(self, RX_ERR_SHARED,
                      "the ranks of a shared window must be on one node. Split the "
                      "communicator with MPI_COMM_TYPE_SHARED first.");
}

/* A cached segment's room is free once all its ranks have let go of it. */
static void give_back_cache(rx_setup *self)
{
    rx_segment_cache_forget();
    self->cache_is_given_back = true;
    rx_setup_barrier(self);
}

rx_status rx_exchange_offers(rx_setup *self, bool *usable)
{
    *usable = true;
    if (self->reusing)
        return RX_OK;
    self->single_copy = false;
    if (!self->any_node_shared)
        return RX_OK;
    rx_offer offer;
    memset(&offer, 0, sizeof offer);
    offer.made = true;
    offer.single_copy = rx_survey_single_copy(self);
    if (!self->status)
        rx_place_segment(self, &offer);
    rx_status status = rx_setup_exchange(self, &offer, self->offers, sizeof offer);

    bool needs_room = false;
    self->single_copy = true;
    for (int rank = 0; !status && rank < self->win->size; rank++) {
        *usable &= self->offers[rank].made;
        needs_room |= self->offers[rank].needs_room;
        if (rx_setup_is_near(self, rank))
            self->single_copy &= self->offers[rank].single_copy;
    }
    if (needs_room)
        give_back_cache(self);
    else if (!*usable)
        self->sharing = RX_SHARE_NOTHING; /* a name will not help */
    *usable &= !needs_room;
    return status;
}
