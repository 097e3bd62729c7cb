#include "setup/reuse.h"

/* A hash of all that decides the layout and the reserved pages of the node's segment; 0 if it is
 * not to be kept. */
static uint32_t shape_of(const rx_setup *self)
{
    const rx_window *win = self->win;
    uint64_t common[] = {rx_setup_allocates(self) ? (uint64_t)win->flavor : 0, self->flags,
                         self->alignment, (uint64_t)win->peer_slots, win->counter_room};
    uint64_t hash = rx_hash(0, common, sizeof common);
    for (int local = 0; local < win->local_size; local++) {
        const rx_setup_info *setup_info = &self->setup_infos[local];
        uint64_t size = rx_setup_allocates(self) ? setup_info->size : 0;
        if (size > RX_LARGEST_CACHED || self->alignment > RX_LARGEST_CACHED ||
            rx_setup_is_sparse(self))
            return 0;
        if (win->flavor == MPI_WIN_FLAVOR_ALLOCATE)
            size = rx_round_up(size, rx_min(self->alignment, rx_page_size()));
        uint64_t own[] = {(uint64_t)setup_info->pid, size};
        hash = rx_hash(hash, own, sizeof own);
    }
    return (uint32_t)(hash >> 32) | 1;
}

static bool all_hold(const rx_setup *self, uint64_t token)
{
    for (int local = 0; local < self->win->local_size; local++) {
        int place = 0;
        while (place < RX_CACHED_SEGMENTS && self->setup_infos[local].cached[place] != token)
            place++;
        if (place == RX_CACHED_SEGMENTS)
            return false;
    }
    return true;
}

/* Finds a cached segment that all ranks of the node hold. It goes by the leader's list, since the
 * others' may be in another order. */
static uint64_t common_token(const rx_setup *self, uint32_t shape)
{
    for (int place = 0; shape && place < RX_CACHED_SEGMENTS; place++) {
        uint64_t token = self->setup_infos[0].cached[place];
        if (token >> 32 == shape && all_hold(self, token))
            return token;
    }
    return 0;
}

void rx_reuse_segment(rx_setup *self, bool wanted)
{
    uint32_t shape = wanted ? shape_of(self) : 0;
    uint64_t token = common_token(self, shape);
    for (int place = RX_CACHED_SEGMENTS - 1; place >= 0; place--) {
        const rx_cached_segment *cached = &self->cached[place];
        if (token && cached->label.token == token) {
            self->win->memory.segment = cached->segment;
            self->single_copy = cached->label.single_copy;
        } else {
            rx_segment_cache_keep(*cached);
        }
    }
    self->reusing = token != 0;
    self->token = token;
    if (shape && !token)
        self->token = (uint64_t)shape << 32 | (uint32_t)self->setup_infos[0].probe_value;
}
