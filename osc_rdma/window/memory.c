/* Laying out and obtaining a window's memory. A node's segment holds the state of each rank, then
 * their data if the window allocates it. Each rank reserves its own, and nobody the padding. */
#include <errno.h>
#include <inttypes.h>

#include "core/packet.h"
#include "host/device.h"
#include "host/host.h"
#include "window/agreement.h"
#include "window/dynamic.h"
#include "window/staging.h"

/* No sum of sizes goes past this, so none wraps; no system can map it either. */
#define TOO_LARGE (UINT64_C(1) << 61)

static bool reserves(const rx_agreement *self)
{
    return !(self->flags & RX_FLAG_UNRESERVED);
}

static uint64_t state_bytes(const rx_agreement *self)
{
    return (uint64_t)self->neighbours * rx_state_size(self->win->size);
}

/* Sets the offsets in the window and its near members, and returns the shape. */
static rx_segment_shape lay_out(rx_agreement *self, bool with_data)
{
    rx_window *win = self->win;
    uint64_t end = state_bytes(self), needed = end;
    bool contiguous = rx_agreement_is_contiguous(self);
    for (int rank = self->leader; with_data && rank < win->size; rank++) {
        if (!rx_agreement_is_near(self, rank))
            continue;
        if (!contiguous || rank == self->leader)
            end = rx_round_up(end, self->alignment);
        win->members[rank].data_offset = end;
        uint64_t size = rx_min(self->hellos[rank].size, TOO_LARGE);
        end = rx_min(end + size, TOO_LARGE);
        if (reserves(self))
            needed = rx_min(needed + rx_round_up(size, rx_page_size()), TOO_LARGE);
    }
    return (rx_segment_shape){self->wishes->directory, end, with_data ? self->alignment : 0, needed,
                              win->flavor == MPI_WIN_FLAVOR_SHARED};
}

/* All that decides the layout and the reserved pages of every node's segment; 0 if they are not to
 * be kept. */
static uint32_t shape_of(const rx_agreement *self)
{
    const rx_window *win = self->win;
    uint64_t common[] = {rx_agreement_allocates(self) ? (uint64_t)win->flavor : 0, self->flags,
                         self->alignment};
    uint64_t hash = rx_hash(0, common, sizeof common);
    for (int rank = 0; rank < win->size; rank++) {
        const rx_hello *hello = &self->hellos[rank];
        uint64_t size = rx_agreement_allocates(self) ? hello->size : 0;
        if (size > RX_LARGEST_SPARE || self->alignment > RX_LARGEST_SPARE || !reserves(self))
            return 0;
        if (win->flavor == MPI_WIN_FLAVOR_ALLOCATE)
            size = rx_round_up(size, rx_min(self->alignment, rx_page_size()));
        uint64_t own[] = {hello->node, (uint64_t)hello->pid, size};
        hash = rx_hash(hash, own, sizeof own);
    }
    return (uint32_t)(hash >> 32) | 1;
}

static bool all_hold(const rx_agreement *self, uint64_t token)
{
    for (int rank = 0; rank < self->win->size; rank++) {
        int place = 0;
        while (place < RX_SPARES && self->hellos[rank].spares[place] != token)
            place++;
        if (place == RX_SPARES)
            return false;
    }
    return true;
}

/* Rank 0's order decides, since the others' may differ. */
static uint64_t common_token(const rx_agreement *self, uint32_t shape)
{
    for (int place = 0; shape && place < RX_SPARES; place++) {
        uint64_t token = self->hellos[0].spares[place];
        if (token >> 32 == shape && all_hold(self, token))
            return token;
    }
    return 0;
}

void rx_memory_reuse(rx_agreement *self, bool wanted)
{
    uint32_t shape = wanted ? shape_of(self) : 0;
    uint64_t token = common_token(self, shape);
    for (int place = RX_SPARES - 1; place >= 0; place--) {
        const rx_spare *spare = &self->spares[place];
        if (token && spare->label.token == token) {
            self->win->segment = spare->segment;
            self->single_copy = spare->label.single_copy;
        } else {
            rx_spares_keep(*spare);
        }
    }
    self->reusing = token != 0;
    self->token = token;
    if (shape && !token)
        self->token = (uint64_t)shape << 32 | (uint32_t)self->hellos[0].probe_value;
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

static void fail_to_share(rx_agreement *self, uint64_t size, int error)
{
    rx_agreement_fail(self, RX_ERR_MEMORY,
                      "cannot make a shared segment of %" PRIu64 " bytes in %s (%s). Make room "
                      "there, or set osc_rdmax_backing_directory.",
                      size, self->wishes->directory, strerror(error));
}

static int make_segment(rx_agreement *self, rx_segment_shape shape)
{
    rx_segment *segment = &self->win->segment;
    int error = rx_segment_create(segment, shape, self->sharing == RX_SHARE_NAMED);
    if (!error)
        error = rx_segment_reserve(segment, 0, state_bytes(self));
    if (error) {
        rx_segment_seal(segment, shape.directory);
        rx_segment_release(segment);
    }
    return error;
}

static bool node_has_spares(const rx_agreement *self)
{
    for (int rank = self->leader; !self->spares_are_gone && rank < self->win->size; rank++) {
        if (rx_agreement_is_near(self, rank) && self->hellos[rank].spares[0])
            return true;
    }
    return false;
}

void rx_memory_offer(rx_agreement *self, rx_offer *offer)
{
    rx_window *win = self->win;
    if (self->leader != win->rank || self->neighbours == 1)
        return;
    offer->with_data = rx_agreement_allocates(self) && !self->crowded;
    rx_segment_shape shape = lay_out(self, offer->with_data);
    int error = make_segment(self, shape);
    offer->needs_room = (error == ENOSPC || error == ENOMEM) && node_has_spares(self);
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
    offer->key = win->segment.key;
}

static void allocate_privately(rx_agreement *self, rx_segment *segment, uint64_t size,
                               uint64_t alignment)
{
    size_t mapped = rx_min(rx_max(size, 1), TOO_LARGE);
    int error = rx_segment_private(segment, mapped, alignment, reserves(self));
    if (error) {
        rx_spares_forget();
        rx_packet_trim();
        error = rx_segment_private(segment, mapped, alignment, reserves(self));
    }
    if (error)
        rx_agreement_fail(self, RX_ERR_MEMORY,
                          "cannot allocate %" PRIu64 " bytes (%s). Ask for less, free other "
                          "windows, or raise the limits on memory and vm.max_map_count.",
                          rx_max(self->wishes->size, state_bytes(self)), strerror(error));
}

/* Returns the base of this rank's own data. */
static uint64_t place_data(rx_agreement *self)
{
    rx_window *win = self->win;
    uint64_t size = self->wishes->size;
    if (!rx_agreement_allocates(self))
        return rx_address(self->wishes->base);
    if (self->with_data)
        return rx_address(win->segment.memory) + win->members[win->rank].data_offset;
    allocate_privately(self, &win->private_data, size, self->alignment);
    return rx_address(win->private_data.memory);
}

static void clear_own_part(rx_agreement *self, rx_segment_shape shape)
{
    const rx_window *win = self->win;
    size_t state_size = rx_state_size(win->size);
    if (shape.size > win->segment.size) {
        rx_agreement_fail(self, RX_ERR_SETUP, "a kept segment does not fit. Try again.");
        return;
    }
    memset(win->segment.memory + self->slot * state_size, 0, state_size);
    if (self->with_data)
        memset(win->segment.memory + win->members[win->rank].data_offset, 0, self->wishes->size);
}

static bool attach(rx_agreement *self, rx_segment_shape shape)
{
    rx_window *win = self->win;
    int error = rx_segment_attach(&win->segment, shape, self->offers[self->leader].key);
    if (error && self->sharing == RX_SHARE_NAMED && win->flavor == MPI_WIN_FLAVOR_SHARED)
        rx_agreement_fail(self, RX_ERR_SHARED,
                          "cannot attach rank %d's segment in %s (%s). Set "
                          "osc_rdmax_backing_directory to a folder that all ranks share.",
                          self->leader, shape.directory, strerror(error));
    else if (error && self->sharing == RX_SHARE_NAMED)
        warn_once(&shape, error, "the ranks of this node share no memory");
    return !error;
}

/* The leader has looked for room, but another process may have taken it since. */
static bool reserve_own_part(rx_agreement *self, rx_segment_shape shape)
{
    const rx_window *win = self->win;
    if (!self->with_data || !reserves(self))
        return true;
    int error =
        rx_segment_reserve(&win->segment, win->members[win->rank].data_offset, self->wishes->size);
    if (error && win->flavor == MPI_WIN_FLAVOR_SHARED)
        fail_to_share(self, shape.size, error);
    return !error;
}

rx_placing rx_memory_place(rx_agreement *self)
{
    rx_window *win = self->win;
    bool alone = self->neighbours == 1;
    self->with_data = alone || self->reusing ? rx_agreement_allocates(self)
                                             : self->offers[self->leader].with_data;
    rx_segment_shape shape = lay_out(self, self->with_data);
    if (self->reusing)
        clear_own_part(self, shape);
    else if (alone)
        allocate_privately(self, &win->segment, shape.size, shape.alignment);
    else if (self->leader != win->rank && !attach(self, shape))
        return RX_UNATTACHED;
    else if (!reserve_own_part(self, shape))
        return RX_CROWDED;
    if (self->status)
        return RX_PLACED;

    win->state = (rx_state *)(win->segment.memory + self->slot * rx_state_size(win->size));
    win->exposed =
        (rx_exposed){.base = place_data(self),
                     .size = self->wishes->size,
                     .stripes = &win->state->stripes,
                     .indirect = win->members[win->rank].on_device ? rx_stage_apply : NULL};
    return RX_PLACED;
}

static void register_range(rx_agreement *self, uint64_t address, uint64_t size, bool read_only,
                           rx_handle **handle)
{
    const rx_rail *rail = self->win->plan.rail;
    if (rail && rx_rail_expose(rail, address, size, read_only, handle))
        rx_agreement_fail(self, RX_ERR_MEMORY,
                          "btl/%s cannot register %" PRIu64 " bytes. Raise the limit on locked "
                          "memory (ulimit -l), or leave \"rdma\" out of osc_rdmax_routes.",
                          rx_btl_name(rail->btl), size);
}

/* A BTL may claim device memory and still fail to register it. A dynamic window has none yet, and
 * tries a sample. */
static bool register_device_memory(rx_window *win)
{
    const rx_rail *rail = win->plan.rail;
    if (win->members[win->rank].on_device)
        return !rx_rail_register(rail, win->exposed.base, win->exposed.size,
                                 MCA_BTL_REG_FLAG_ACCESS_ANY, &win->data_handle);
    uint64_t sample = rx_device_allocate(rx_page_size());
    if (!sample)
        return true;
    rx_handle *handle;
    bool works =
        !rx_rail_register(rail, sample, rx_page_size(), MCA_BTL_REG_FLAG_ACCESS_ANY, &handle);
    rx_rail_deregister(rail, &handle);
    rx_device_free(sample);
    return works;
}

static void warn_of_staging(const rx_rail *rail)
{
    static _Atomic bool warned;
    if (!atomic_exchange(&warned, true))
        rx_say("btl/%s cannot register device memory, so it is staged through host memory, which "
               "is slower. Set osc_rdmax_disable_hmem to skip the attempt.",
               rx_btl_name(rail->btl));
}

/* Each rank registers its own data, so that transfers do not all pass through the leader. */
bool rx_memory_register(rx_agreement *self, unsigned char *handles)
{
    rx_window *win = self->win;
    bool devices = !(self->hellos[win->rank].flags & RX_FLAG_HOST_ONLY);
    if (devices && win->plan.rail && !register_device_memory(win)) {
        warn_of_staging(win->plan.rail);
        return false;
    }
    bool *read_only = &win->members[win->rank].read_only;
    *read_only = win->plan.rail && !devices && win->flavor == MPI_WIN_FLAVOR_CREATE &&
                 win->exposed.size && rx_memory_is_read_only(win->exposed.base);
    if (!devices)
        register_range(self, win->exposed.base, win->exposed.size, *read_only, &win->data_handle);
    if (self->leader == win->rank)
        register_range(self, rx_address(win->segment.memory), state_bytes(self), false,
                       &win->state_handle);
    rx_rail_export(win->plan.rail, win->data_handle, handles);
    rx_rail_export(win->plan.rail, win->state_handle, handles + rx_window_handle_size(win));
    return true;
}
