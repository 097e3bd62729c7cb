#include "setup/placement.h"

#include <errno.h>
#include <inttypes.h>

#include "core/wire/packet.h"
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
        uint64_t size = rx_min(self->setup_infos[local].size, TOO_LARGE);
        end = rx_min(end + size, TOO_LARGE);
        if (!rx_setup_is_sparse(self))
            needed = rx_min(needed + rx_round_up(size, rx_page_size()), TOO_LARGE);
    }
    const char *directory = rx_setting_text(rx_settings.backing_directory);
    return (rx_segment_shape){rx_setup_uses_files(self) ? directory : NULL, end,
                              with_data ? self->alignment : 0, needed,
                              win->flavor == MPI_WIN_FLAVOR_SHARED};
}

static const char *cause_of(int error)
{
    return error == E2BIG ? "more than the machine's memory and swap" : strerror(error);
}

static const char *remedy_for(int error)
{
    switch (error) {
    case E2BIG:
        return "Ask for less, or set rdmax_reserve_memory to false if little of it will be used.";
    case ENOMEM:
        return "Ask for less, free other windows, or raise the limits on address space (ulimit -v) "
               "and vm.max_map_count.";
    case EFBIG:
        return "Raise the limit on file size (ulimit -f), which covers shared memory too.";
    case EMFILE:
    case ENFILE:
        return "Close files, or raise the limit on open files (ulimit -n).";
    default:
        return "Make room there, or set osc_rdmax_backing_directory.";
    }
}

static const char *place_of(const rx_segment_shape *shape)
{
    return shape->directory ? shape->directory : "memory";
}

/* A slower window is better than none, but the user should know, once. */
static void warn_once(const rx_segment_shape *shape, int error, const char *consequence)
{
    static _Atomic bool warned;
    if (!atomic_exchange(&warned, true))
        rx_say("cannot make a segment of %zu bytes in %s (%s), so %s, which is slower. %s",
               shape->size, place_of(shape), cause_of(error), consequence, remedy_for(error));
}

static void fail_to_share(rx_setup *self, const rx_segment_shape *shape, int error)
{
    rx_setup_fail(self, RX_ERR_MEMORY, "cannot make a shared segment of %zu bytes in %s (%s). %s",
                  shape->size, place_of(shape), cause_of(error), remedy_for(error));
}

static int make_segment(rx_setup *self, rx_segment_shape shape)
{
    rx_segment *segment = &self->win->memory.segment;
    int error = rx_segment_create(segment, shape, self->sharing == RX_SHARE_NAMED);
    if (!error && shape.directory)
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
        if (self->setup_infos[local].cached[0])
            return true;
    }
    return false;
}

void rx_place_segment(rx_setup *self, rx_segment_info *segment_info)
{
    rx_window *win = self->win;
    if (!rx_setup_leads(self))
        return;
    segment_info->with_data = rx_setup_allocates(self) && !self->crowded;
    rx_segment_shape shape = lay_out(self, segment_info->with_data);
    int error = make_segment(self, shape);
    segment_info->needs_room = (error == ENOSPC || error == ENOMEM) && node_has_cached(self);
    if (segment_info->needs_room)
        return;
    if (error && win->flavor == MPI_WIN_FLAVOR_SHARED) {
        fail_to_share(self, &shape, error);
        return;
    }
    rx_segment_shape states = lay_out(self, false);
    if (error && segment_info->with_data) {
        segment_info->with_data = false;
        self->segment_error = error;
        error = make_segment(self, states);
    }
    /* The states are small, so with a full file system they go to memory that is in none. Without
     * shared states, the ranks of the node would wait for each other to call MPI. */
    states.directory = NULL;
    if (error == ENOSPC && self->sharing == RX_SHARE_UNNAMED)
        error = make_segment(self, states);
    if (error)
        warn_once(&shape, error, "the ranks of this node share no memory");
    segment_info->made = !error;
    segment_info->key = win->memory.segment.key;
}

static void allocate_privately(rx_setup *self, rx_segment *segment, uint64_t size,
                               uint64_t alignment)
{
    size_t mapped = rx_min(rx_max(size, 1), TOO_LARGE);
    int error = rx_segment_private(segment, mapped, alignment, rx_setup_is_sparse(self));
    if (error) {
        rx_segment_cache_forget();
        rx_packet_trim();
        error = rx_segment_private(segment, mapped, alignment, rx_setup_is_sparse(self));
    }
    if (error)
        rx_setup_fail(self, RX_ERR_MEMORY, "cannot allocate %" PRIu64 " bytes (%s). %s",
                      rx_max(self->params->size, rx_setup_state_bytes(self)), cause_of(error),
                      remedy_for(error));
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

/* Prepares this rank's part of a reused segment. The size and alignment are checked again, since
 * the token has only a hash of the shape. */
static rx_placing clear_own_range(rx_setup *self, rx_segment_shape shape)
{
    const rx_window *win = self->win;
    if (shape.size > win->memory.segment.size ||
        rx_address(win->memory.segment.memory) % rx_max(shape.alignment, 1))
        return RX_UNATTACHED;
    memset(rx_window_state(win, win->local_rank), 0, rx_window_state_size(win));
    if (self->with_data)
        memset(win->memory.segment.memory + own_offset(win), 0, self->params->size);
    return RX_PLACED;
}

/* This rank cannot have its part of the data in the segment. */
static rx_placing give_up_data(rx_setup *self, rx_segment_shape shape, int error)
{
    if (self->win->flavor == MPI_WIN_FLAVOR_SHARED)
        fail_to_share(self, &shape, error);
    self->segment_error = error;
    return RX_CROWDED;
}

static rx_placing attach(rx_setup *self, rx_segment_shape shape)
{
    rx_window *win = self->win;
    int error = rx_segment_attach(&win->memory.segment, shape, self->segment_infos[0].key);
    if (error == ENOMEM && self->with_data)
        return give_up_data(self, shape, error);
    if (error && self->sharing == RX_SHARE_NAMED && win->flavor == MPI_WIN_FLAVOR_SHARED)
        rx_setup_fail(self, RX_ERR_SHARED, "cannot attach rank %d's segment in %s (%s). %s",
                      win->near_ranks[0], shape.directory, strerror(error),
                      error == ENOENT
                          ? "Set osc_rdmax_backing_directory to a folder that all ranks share."
                          : remedy_for(error));
    else if (error && self->sharing == RX_SHARE_NAMED)
        warn_once(&shape, error, "the ranks of this node share no memory");
    return error ? RX_UNATTACHED : RX_PLACED;
}

/* The leader has looked for room, but another process may have taken it since. */
static rx_placing join_segment(rx_setup *self, rx_segment_shape shape)
{
    const rx_window *win = self->win;
    rx_placing placing = rx_setup_leads(self) ? RX_PLACED : attach(self, shape);
    if (placing != RX_PLACED || !self->with_data || !rx_setup_reserves(self))
        return placing;
    int error = rx_segment_reserve(&win->memory.segment, own_offset(win), self->params->size);
    return error ? give_up_data(self, shape, error) : RX_PLACED;
}

rx_placing rx_place_memory(rx_setup *self)
{
    rx_window *win = self->win;
    bool alone = win->local_size == 1;
    self->with_data =
        alone || self->reusing ? rx_setup_allocates(self) : self->segment_infos[0].with_data;
    rx_segment_shape shape = lay_out(self, self->with_data);
    rx_placing placing = RX_PLACED;
    if (self->reusing)
        placing = clear_own_range(self, shape);
    else if (alone)
        allocate_privately(self, &win->memory.segment, shape.size, shape.alignment);
    else
        placing = join_segment(self, shape);
    if (placing != RX_PLACED || self->status)
        return placing;

    win->memory.state = rx_window_state(win, win->local_rank);
    win->memory.exposed = (rx_exposed){
        .base = place_data(self),
        .size = self->params->size,
        .stripes = &win->memory.state->stripes,
        .counters = rx_state_word(win->memory.state, rx_counter_word(win->peer_slots, 0)),
        .counter_count = win->counter_room,
        .indirect = self->own.on_device ? rx_stage_apply : NULL};
    return RX_PLACED;
}

void rx_place_remark(rx_setup *self)
{
    if (!rx_setup_leads(self) || !rx_setup_allocates(self) || self->with_data)
        return;
    rx_segment_shape shape = lay_out(self, true);
    warn_once(&shape, self->segment_error, "the ranks of this node do not map each other's window");
}
