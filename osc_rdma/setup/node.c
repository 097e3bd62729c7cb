#include "setup/node.h"

#include <stdlib.h>

#include "host/job.h"
#include "setup/placement.h"
#include "setup/survey.h"

static void form_team(rx_setup *self)
{
    const rx_window *win = self->win;
    self->node = (rx_team){self->all.comm, win->local_size, win->local_rank, win->near_ranks, NULL};
    self->one_node = win->local_size == win->size;
    if (win->flavor == MPI_WIN_FLAVOR_SHARED && !self->one_node)
        rx_setup_fail(self, RX_ERR_SHARED,
                      "the ranks of a shared window must be on one node. Split the "
                      "communicator with MPI_COMM_TYPE_SHARED first.");
}

static bool is_near(const rx_window *win, const char *names, size_t stride, int rank)
{
    if (!names)
        return rank == win->rank || rx_shares_node(win->ompi_win->w_group, rank);
    return !memcmp(names + (size_t)rank * stride, names + (size_t)win->rank * stride,
                   sizeof(uint64_t));
}

bool rx_find_node(rx_setup *self, const void *names, size_t stride)
{
    rx_window *win = self->win;
    size_t count = 1;
    for (int rank = 0; rank < win->size; rank++)
        count += rank != win->rank && is_near(win, names, stride, rank);
    win->data_offsets = calloc(count, sizeof *win->data_offsets);
    win->near_ranks = win->data_offsets ? calloc(count, sizeof *win->near_ranks) : NULL;
    if (!win->near_ranks)
        return false;
    for (int rank = 0; rank < win->size; rank++) {
        if (rank == win->rank)
            win->local_rank = win->local_size;
        if (is_near(win, names, stride, rank))
            win->near_ranks[win->local_size++] = rank;
    }
    self->one_host = win->local_size == win->size;
    form_team(self);
    return true;
}

/* Only ranks of different jobs have to ask each other. */
rx_status rx_ask_for_node(rx_setup *self)
{
    if (rx_group_is_one_job(self->win->ompi_win->w_group))
        return rx_find_node(self, NULL, 0) ? RX_OK : RX_ERR_MEMORY;
    uint64_t *names = malloc((size_t)self->win->size * sizeof *names);
    if (!names)
        return RX_ERR_MEMORY;
    names[self->win->rank] = rx_ompi_node();
    rx_status status = rx_setup_exchanged(self, rx_allgather(&self->all, names, sizeof *names));
    if (!status && !rx_find_node(self, names, sizeof *names))
        status = RX_ERR_MEMORY;
    free(names);
    return status;
}

void rx_leave_node(rx_setup *self)
{
    rx_window *win = self->win;
    self->sharing = RX_SHARE_NOTHING;
    self->setup_infos[0] = self->setup_infos[win->local_rank];
    win->near_ranks[0] = win->rank;
    win->local_size = 1;
    win->local_rank = 0;
    form_team(self);
}

/* Frees the cached segments. Their room is free only once all ranks of the node have unmapped them,
 * hence the barrier. */
static void give_back_cache(rx_setup *self)
{
    rx_segment_cache_forget();
    self->cache_is_given_back = true;
    rx_team_barrier(&self->node);
}

static rx_status trade_segment_infos(rx_setup *self)
{
    rx_segment_info *segment_info =
        memset(&self->segment_infos[self->win->local_rank], 0, sizeof *segment_info);
    segment_info->single_copy = rx_survey_single_copy(self);
    if (!self->status)
        rx_place_segment(self, segment_info);
    segment_info->status = self->status;
    return rx_setup_exchanged(self,
                              rx_allgather(&self->node, self->segment_infos, sizeof *segment_info));
}

rx_status rx_exchange_segment_infos(rx_setup *self, bool *usable)
{
    *usable = true;
    if (self->reusing)
        return RX_OK;
    self->single_copy = false;
    if (self->win->local_size == 1)
        return RX_OK;
    rx_status status = trade_segment_infos(self);
    if (!status && self->segment_infos[0].needs_room) {
        give_back_cache(self);
        status = trade_segment_infos(self);
    }
    *usable = !status && self->segment_infos[0].made;
    self->single_copy = true;
    for (int local = 0; !status && local < self->win->local_size; local++) {
        *usable &= !self->segment_infos[local].status;
        self->single_copy &= self->segment_infos[local].single_copy;
    }
    return status;
}
