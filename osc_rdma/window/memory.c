/* Laying out and obtaining a window's memory. A node's segment holds the state of each rank, then
 * their inboxes if they may use single-copy, then their data if the window allocates it. */
#include <inttypes.h>

#include "host/device.h"
#include "host/host.h"
#include "window/agreement.h"
#include "window/dynamic.h"
#include "window/staging.h"

/* No sum of sizes goes past this, so none wraps; no system can map it either. */
#define TOO_LARGE (UINT64_C(1) << 61)

static bool allocates(const rx_window *win)
{
    return win->flavor == MPI_WIN_FLAVOR_ALLOCATE || win->flavor == MPI_WIN_FLAVOR_SHARED;
}

static uint64_t state_bytes(const rx_agreement *self)
{
    return (uint64_t)self->neighbours * rx_state_size(self->win->size);
}

/* Sets the offsets in the window and its near members, and returns the shape. */
static rx_segment_shape lay_out(rx_agreement *self, bool with_data)
{
    rx_window *win = self->win;
    uint64_t end = state_bytes(self);
    win->inboxes = 0;
    if (self->neighbours > 1 && rx_agreement_allows(self, RX_SINGLE_COPY) &&
        !(with_data && rx_agreement_allows(self, RX_MAPPED))) {
        win->inboxes = end;
        end += (uint64_t)self->neighbours * RX_INBOX_BYTES;
    }

    bool contiguous = rx_agreement_is_contiguous(self);
    for (int rank = self->leader; with_data && rank < win->size; rank++) {
        if (!rx_agreement_is_near(self, rank))
            continue;
        if (!contiguous || rank == self->leader)
            end = rx_round_up(end, self->alignment);
        win->members[rank].data_offset = end;
        end = rx_min(end + rx_min(self->hellos[rank].size, TOO_LARGE), TOO_LARGE);
    }
    return (rx_segment_shape){self->wishes->directory, end, with_data ? self->alignment : 0};
}

/* All that decides the layout of every node's segment; 0 if they are too large to keep. */
static uint32_t shape_of(const rx_agreement *self)
{
    const rx_window *win = self->win;
    uint64_t common[] = {allocates(win) ? (uint64_t)win->flavor : 0, self->flags, self->alignment};
    uint64_t hash = rx_hash(0, common, sizeof common);
    for (int rank = 0; rank < win->size; rank++) {
        const rx_hello *hello = &self->hellos[rank];
        uint64_t size = allocates(win) ? hello->size : 0;
        if (size > RX_LARGEST_SPARE || self->alignment > RX_LARGEST_SPARE)
            return 0;
        if (win->flavor == MPI_WIN_FLAVOR_ALLOCATE)
            size = rx_round_up(size, self->alignment);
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

void rx_memory_offer(rx_agreement *self, rx_offer *offer)
{
    rx_window *win = self->win;
    if (self->leader != win->rank || self->neighbours == 1)
        return;
    bool named = self->sharing == RX_SHARE_NAMED;
    offer->with_data = allocates(win);
    rx_segment_shape shape = lay_out(self, offer->with_data);
    int error = rx_segment_create(&win->segment, shape, named);
    if (error && win->flavor == MPI_WIN_FLAVOR_SHARED) {
        rx_agreement_fail(self, RX_ERR_MEMORY,
                          "cannot make a shared segment of %zu bytes in %s (%s). Make room there, "
                          "or set osc_rdmax_backing_directory.",
                          shape.size, shape.directory, strerror(error));
        return;
    }
    if (error && offer->with_data) {
        offer->with_data = false;
        error = rx_segment_create(&win->segment, lay_out(self, false), named);
    }
    if (error)
        warn_once(&shape, error, "the ranks of this node share no memory");
    offer->made = !error;
    offer->key = win->segment.key;
}

static void fail_to_allocate(rx_agreement *self, uint64_t size, int error)
{
    rx_agreement_fail(self, RX_ERR_MEMORY,
                      "cannot allocate %" PRIu64
                      " bytes (%s). Ask for less, free other windows, or "
                      "raise the limits on memory and vm.max_map_count.",
                      size, strerror(error));
}

/* Returns the base of this rank's own data. */
static uint64_t place_data(rx_agreement *self)
{
    rx_window *win = self->win;
    uint64_t size = self->wishes->size;
    if (!allocates(win))
        return rx_address(self->wishes->base);
    if (self->with_data)
        return rx_address(win->segment.memory) + win->members[win->rank].data_offset;
    int error =
        rx_segment_private(&win->private_data, rx_min(rx_max(size, 1), TOO_LARGE), self->alignment);
    if (error)
        fail_to_allocate(self, size, error);
    return rx_address(win->private_data.memory);
}

/* The inbox is as its last user left it: empty. */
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

bool rx_memory_place(rx_agreement *self)
{
    rx_window *win = self->win;
    bool alone = self->neighbours == 1;
    self->with_data =
        alone || self->reusing ? allocates(win) : self->offers[self->leader].with_data;
    rx_segment_shape shape = lay_out(self, self->with_data);
    if (self->reusing) {
        clear_own_part(self, shape);
    } else if (alone) {
        int error = rx_segment_private(&win->segment, shape.size, shape.alignment);
        if (error)
            fail_to_allocate(self, rx_max(self->wishes->size, state_bytes(self)), error);
    } else if (self->leader != win->rank) {
        int error = rx_segment_attach(&win->segment, shape, self->offers[self->leader].key);
        if (error && self->sharing == RX_SHARE_NAMED && win->flavor == MPI_WIN_FLAVOR_SHARED)
            rx_agreement_fail(self, RX_ERR_SHARED,
                              "cannot attach rank %d's segment in %s (%s). Set "
                              "osc_rdmax_backing_directory to a folder that all ranks share.",
                              self->leader, shape.directory, strerror(error));
        else if (error && self->sharing == RX_SHARE_NAMED)
            warn_once(&shape, error, "the ranks of this node share no memory");
        if (error)
            return false;
    }
    if (self->status)
        return true;

    win->state = (rx_state *)(win->segment.memory + self->slot * rx_state_size(win->size));
    win->exposed =
        (rx_exposed){.base = place_data(self),
                     .size = self->wishes->size,
                     .stripes = &win->state->stripes,
                     .indirect = win->members[win->rank].on_device ? rx_stage_apply : NULL};
    return true;
}

static void register_range(rx_agreement *self, uint64_t address, uint64_t size, rx_handle **handle)
{
    const rx_rail *rail = self->win->plan.rail;
    if (rail && rx_rail_register(rail, address, size, MCA_BTL_REG_FLAG_ACCESS_ANY, handle))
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
    if (!devices)
        register_range(self, win->exposed.base, win->exposed.size, &win->data_handle);
    if (self->leader == win->rank)
        register_range(self, rx_address(win->segment.memory), state_bytes(self),
                       &win->state_handle);
    rx_rail_export(win->plan.rail, win->data_handle, handles);
    rx_rail_export(win->plan.rail, win->state_handle, handles + rx_window_handle_size(win));
    return true;
}
