#include "setup/placement.h"

#include <errno.h>
#include <inttypes.h>

#include "core/packet.h"
#include "memory/staging.h"

/* No sum of sizes goes past this, so none wraps; no system can map it either. */
#define TOO_LARGE (UINT64_C(1) << 61)

/* Sets the offsets in the window and its neighbours, and returns the shape. */
static rx_segment_shape lay_out(rx_setup *self, bool with_data)
{
    rx_window *win = self->win;
    uint64_t end = rx_setup_state_bytes(self), needed = end;
    bool contiguous = rx_setup_is_contiguous(self);
    for (int local = 0; with_data && local < win->local_size; local++) {
        if (!contiguous || local == 0)
            end = rx_round_up(end, self->alignment);
        win->data_offsets[local] = end;
        uint64_t size = rx_min(self->hellos[local].size, TOO_LARGE);
        end = rx_min(end + size, TOO_LARGE);
        if (rx_setup_reserves(self))
            needed = rx_min(needed + rx_round_up(size, rx_page_size()), TOO_LARGE);
    }
    return (rx_segment_shape){rx_setting_text(rx_settings.backing_directory), end,
                              with_data ? self->alignment : 0, needed,
                              win->flavor == MPI_WIN_FLAVOR_SHARED};
}

/* A slower window is better than none, but the user should know, once. */
static void warn_once(const rx_segment_shape *shape, int error, const char *consequence)
{
    static _Atomic bool warned;
    if (!atomic_exchange(&warned, true))
        rx_say("cannot make a segment of %zu bytes in %s (%s), so %s, which is slower. Make room "
               "there, or set osc_rdmax_backing_directory.",
               shape->size, shape->directory, strerror(error), consequence);
}

static void fail_to_share(rx_setup *self, uint64_t size, int error)
{
    rx_setup_fail(self, RX_ERR_MEMORY,
                  "cannot make a shared segment of %" PRIu64 " bytes in %s (%s). Make room "
                  "there, or set osc_rdmax_backing_directory.",
                  size, rx_setting_text(rx_settings.backing_directory), strerror(error));
}

static int make_segment(rx_setup *self, rx_segment_shape shape)
{
    rx_segment *segment = &self->win->memory.segment;
    int error = rx_segment_create(segment, shape, self->sharing == RX_SHARE_NAMED);
    if (!error)
        error = rx_segment_reserve(segment, 0, rx_setup_state_bytes(self));
    if (error) {
        rx_segment_seal(segment, shape.directory);
        rx_segment_release(segment);
    }
    return error;
}

static bool node_has_cached(const rx_setup *self)
{
    for (int local = 0; !self->cache_is_given_back && local < self->win->local_size; local++) {
        if (self->hellos[local].cached[0])
            return true;
    }
    return false;
}

void rx_place_segment(rx_setup *self, rx_offer *offer)
{
    rx_window *win = self->win;
    if (!rx_setup_leads(self))
        return;
    offer->with_data = rx_setup_allocates(self) && !self->crowded;
    rx_segment_shape shape = lay_out(self, offer->with_data);
    int error = make_segment(self, shape);
    offer->needs_room = (error == ENOSPC || error == ENOMEM) && node_has_cached(self);
    if (offer->needs_room)
        return;
    if (error && win->flavor == MPI_WIN_FLAVOR_SHARED) {
        fail_to_share(self, shape.size, error);
        return;
    }
    rx_segment_shape states = lay_out(self, false);
    if (error && offer->with_data) {
        offer->with_data = false;
        error = make_segment(self, states);
    }
    /* The states are small, and without them the ranks of the node would wait for each other. */
    states.directory = NULL;
    if (error == ENOSPC && self->sharing == RX_SHARE_UNNAMED)
        error = make_segment(self, states);
    if (error)
        warn_once(&shape, error, "the ranks of this node share no memory");
    offer->made = !error;
    offer->key = win->memory.segment.key;
}

static void allocate_privately(rx_setup *self, rx_segment *segment, uint64_t size,
                               uint64_t alignment)
{
    size_t mapped = rx_min(rx_max(size, 1), TOO_LARGE);
    int error = rx_segment_private(segment, mapped, alignment, rx_setup_reserves(self));
    if (error) {
        rx_segment_cache_forget();
        rx_packet_trim();
        error = rx_segment_private(segment, mapped, alignment, rx_setup_reserves(self));
    }
    if (error)
        rx_setup_fail(self, RX_ERR_MEMORY,
                      "cannot allocate %" PRIu64 " bytes (%s). Ask for less, free other "
                      "windows, or raise the limits on memory and vm.max_map_count.",
                      rx_max(self->params->size, rx_setup_state_bytes(self)), strerror(error));
}

static uint64_t own_offset(const rx_window *win)
{
    return win->data_offsets[win->local_rank];
}

/* Returns the base of this rank's own data. */
static uint64_t place_data(rx_setup *self)
{
    rx_window *win = self->win;
    uint64_t size = self->params->size;
    if (!rx_setup_allocates(self))
        return rx_address(self->params->base);
    if (self->with_data)
        return rx_address(win->memory.segment.memory) + own_offset(win);
    allocate_privately(self, &win->memory.private_data, size, self->alignment);
    return rx_address(win->memory.private_data.memory);
}

static void clear_own_range(rx_setup *self, rx_segment_shape shape)
{
    const rx_window *win = self->win;
    if (shape.size > win->memory.segment.size) {
        rx_setup_fail(self, RX_ERR_SETUP, "a kept segment does not fit. Try again.");
        return;
    }
    memset(rx_window_state(win, win->local_rank), 0, rx_state_size(win->lanes));
    if (self->with_data)
        memset(win->memory.segment.memory + own_offset(win), 0, self->params->size);
}

static bool attach(rx_setup *self, rx_segment_shape shape)
{
    rx_window *win = self->win;
    int error = rx_segment_attach(&win->memory.segment, shape, self->offers[0].key);
    if (error && self->sharing == RX_SHARE_NAMED && win->flavor == MPI_WIN_FLAVOR_SHARED)
        rx_setup_fail(self, RX_ERR_SHARED,
                      "cannot attach rank %d's segment in %s (%s). Set "
                      "osc_rdmax_backing_directory to a folder that all ranks share.",
                      win->near_ranks[0], shape.directory, strerror(error));
    else if (error && self->sharing == RX_SHARE_NAMED)
        warn_once(&shape, error, "the ranks of this node share no memory");
    return !error;
}

/* The leader has looked for room, but another process may have taken it since. */
static bool reserve_own_range(rx_setup *self, rx_segment_shape shape)
{
    const rx_window *win = self->win;
    if (!self->with_data || !rx_setup_reserves(self))
        return true;
    int error = rx_segment_reserve(&win->memory.segment, own_offset(win), self->params->size);
    if (error && win->flavor == MPI_WIN_FLAVOR_SHARED)
        fail_to_share(self, shape.size, error);
    return !error;
}

rx_placing rx_place_memory(rx_setup *self)
{
    rx_window *win = self->win;
    bool alone = win->local_size == 1;
    self->with_data = alone || self->reusing ? rx_setup_allocates(self) : self->offers[0].with_data;
    rx_segment_shape shape = lay_out(self, self->with_data);
    if (self->reusing)
        clear_own_range(self, shape);
    else if (alone)
        allocate_privately(self, &win->memory.segment, shape.size, shape.alignment);
    else if (!rx_setup_leads(self) && !attach(self, shape))
        return RX_UNATTACHED;
    else if (!reserve_own_range(self, shape))
        return RX_CROWDED;
    if (self->status)
        return RX_PLACED;

    win->memory.state = rx_window_state(win, win->local_rank);
    win->memory.exposed = (rx_exposed){.base = place_data(self),
                                       .size = self->params->size,
                                       .stripes = &win->memory.state->stripes,
                                       .indirect = self->own.on_device ? rx_stage_apply : NULL};
    return RX_PLACED;
}

void rx_place_remark(rx_setup *self)
{
    if (!rx_setup_leads(self) || !rx_setup_allocates(self) || self->with_data)
        return;
    rx_segment_shape shape = lay_out(self, true);
    warn_once(&shape, ENOSPC, "the ranks of this node do not map each other's window");
}
