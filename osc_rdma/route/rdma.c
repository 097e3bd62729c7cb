#include "route/rdma.h"

#include <stdlib.h>

#include "window/fault.h"

enum {
    /* Below this, a copy through a bounce buffer is cheaper than a registration. */
    DIRECT_BYTES = 16 * 1024,
    /* Blocks this close together are read with their gaps, in one operation. */
    DENSE_STRIDE = 1024,
};

/* A peer's channel. */
typedef struct {
    rx_traffic traffic;
    /* The last put that needs reading back. Only without threads. */
    bool doubted;
    uint64_t address;
    _Alignas(uint64_t) unsigned char handle[];
} rdma_channel;

/* One put or get on its way through. */
typedef struct {
    rx_peer *peer;
    const rx_rail *rail;
    rx_completion *completion;
    rx_cursor *local;
    bool unregistrable; /* the local buffer, so all of it goes by bounce buffers */
    rx_area area;
} mover;

rx_status rx_rdma_locate(rx_peer *peer, uint64_t address, rx_area *area)
{
    if (!peer->win->dynamic) {
        area->low = 0;
        area->high = UINT64_MAX;
        area->no_atomics = peer->on_device || peer->win->members[peer->rank].read_only;
        area->handle = peer->data_handle;
        return RX_OK;
    }
    rx_mutex_enter(&peer->view.mutex);
    const rx_region *region = rx_regions_find(&peer->view.regions, address);
    if (region) {
        area->no_atomics = region->on_device || region->read_only;
        area->low = region->base;
        area->high = region->base + region->size;
        area->handle = memcpy(area->copy, region->handle, peer->view.regions.handle_size);
    }
    rx_mutex_leave(&peer->view.mutex);
    return region ? RX_OK : rx_window_refused(peer->win, peer->rank, RX_ERR_RANGE);
}

static void mover_init(mover *self, rx_peer *peer, rx_cursor *local, rx_completion *completion)
{
    self->peer = peer;
    self->rail = rx_rail_at(peer->data_btl_index);
    self->completion = completion;
    self->local = local;
    self->unregistrable = false;
    self->area.low = self->area.high = 0;
    self->area.handle = NULL;
}

static rx_status enter_area(mover *self, uint64_t address)
{
    rx_status broken = self->peer->win->fault.broken;
    if (broken || (address >= self->area.low && address < self->area.high))
        return broken;
    return rx_rdma_locate(self->peer, address, &self->area);
}

static rx_remote remote_at(const mover *self, uint64_t address)
{
    return (rx_remote){self->peer->data_endpoint, address, self->area.handle};
}

static rx_transfer *take(const mover *self, uint64_t bytes)
{
    rx_transfer *transfer = rx_transfer_take(self->peer, bytes);
    transfer->traffic = self->peer->channel;
    return transfer;
}

static void read_back(rx_peer *peer, uint64_t address, const rx_handle *handle)
{
    uint64_t unit = peer->win->plan.rail->get_unit;
    rx_transfer *transfer = rx_transfer_take(peer, unit);
    transfer->traffic = peer->channel;
    rx_transfer_move(transfer, false,
                     (rx_remote){peer->data_endpoint, rx_round_down(address, unit), handle}, unit);
}

/* A put that is reported while it is posted has not been heard of from the target, and the BTL's
 * flush is no proof either: btl/uct's does nothing while the send queue is full. So a get follows,
 * which the card keeps behind the put. Each thread may have its own queue, and reads back at once.
 */
static void post(const mover *self, rx_transfer *transfer, bool writing, uint64_t remote,
                 uint64_t bytes)
{
    bool reported = rx_transfer_move(transfer, writing, remote_at(self, remote), bytes);
    if (!writing || !reported || !self->rail->btl->btl_flush)
        return;
    if (rx_threaded) {
        read_back(self->peer, remote, self->area.handle);
        return;
    }
    rdma_channel *channel = self->peer->channel;
    channel->doubted = true;
    channel->address = remote;
    rx_rail_export(self->rail, self->area.handle, channel->handle);
}

/* Moves the start of a contiguous run straight from or to the user's buffer, if that is allowed
 * and worth it. Returns the bytes, or 0. */
static uint64_t move_directly(mover *self, bool writing, uint64_t remote, uint64_t bytes)
{
    if (bytes < DIRECT_BYTES || self->unregistrable)
        return 0;
    const rx_rail *rail = self->rail;
    uint64_t unit = writing ? rail->put_unit : rail->get_unit;
    rx_vector local = rx_cursor_peek(self->local, bytes);
    if (local.block < DIRECT_BYTES || (local.start | remote) & (unit - 1))
        return 0;
    bytes = rx_min(rx_round_down(local.block, unit), writing ? rail->put_limit : rail->get_limit);

    rx_handle *registration;
    uint32_t access = writing ? 0 : MCA_BTL_REG_FLAG_LOCAL_WRITE;
    self->unregistrable = rx_rail_register(rail, local.start, bytes, access, &registration);
    if (self->unregistrable)
        return 0;
    rx_transfer *transfer = take(self, 0);
    transfer->direct = local.start;
    transfer->registration = registration;
    transfer->completion = self->completion;
    post(self, transfer, writing, remote, bytes);
    rx_cursor_advance(self->local, bytes);
    return bytes;
}

/* Writes within one 64-bit word where a put cannot reach, leaving its other bytes as they are even
 * if another rank writes them meanwhile. */
static uint64_t put_edge(mover *self, uint64_t remote, uint64_t bytes)
{
    unsigned char data[sizeof(uint64_t)];
    uint64_t offset = remote % sizeof data, seen = 0;
    bytes = rx_min(bytes, sizeof data - offset);
    rx_pack(data, self->local, bytes);
    rx_atomic swap = {.compares = true};
    do {
        swap.operand = swap.expected = seen;
        memcpy((unsigned char *)&swap.operand + offset, data, bytes);
    } while (!rx_transfer_atomic(self->peer, remote_at(self, remote - offset), swap, &seen) &&
             seen != swap.expected);
    return bytes;
}

/* Returns how many bytes of a contiguous run it has dealt with. */
static uint64_t put_some(mover *self, uint64_t remote, uint64_t bytes)
{
    uint64_t unit = self->rail->put_unit;
    if (bytes < unit || remote & (unit - 1))
        return put_edge(self, remote, bytes);
    uint64_t moved = move_directly(self, true, remote, bytes);
    if (moved)
        return moved;
    bytes = rx_min(rx_round_down(bytes, unit), rx_min(self->rail->put_limit, RX_LARGE_BOUNCE));
    rx_transfer *transfer = take(self, bytes);
    rx_pack(transfer->bounce, self->local, bytes);
    post(self, transfer, true, remote, bytes);
    return bytes;
}

rx_status rx_rdma_put(rx_peer *peer, rx_cursor *remote, rx_cursor *local, uint64_t bytes,
                      rx_completion *completion)
{
    mover self;
    mover_init(&self, peer, local, completion);
    while (bytes) {
        rx_vector run = rx_cursor_peek(remote, bytes);
        rx_status status = enter_area(&self, run.start);
        if (status)
            return status;
        uint64_t moved = put_some(&self, run.start, rx_min(run.block, self.area.high - run.start));
        rx_cursor_advance(remote, moved);
        bytes -= moved;
    }
    return RX_OK;
}

/* Cuts a vector down to what one bounce buffer can fetch from the current area. */
static rx_vector fit_to_bounce(const mover *self, rx_vector vector)
{
    uint64_t unit = self->rail->get_unit, limit = rx_min(self->rail->get_limit, RX_LARGE_BOUNCE);
    uint64_t step = vector.stride < 0 ? -(uint64_t)vector.stride : (uint64_t)vector.stride;
    uint64_t room = limit > 2 * unit ? limit - 2 * (unit - 1) : 0;
    if (vector.count > 1 && step <= DENSE_STRIDE && vector.block < room) {
        vector.count = rx_min(vector.count, 1 + (room - vector.block) / rx_max(step, 1));
        if (rx_vector_low(vector) >= self->area.low && rx_vector_high(vector) <= self->area.high)
            return vector;
    }
    uint64_t end = rx_min(rx_round_down(vector.start, unit) + limit, self->area.high);
    return (rx_vector){vector.start, 0, rx_min(vector.block, end - vector.start), 1};
}

/* Reads whole units into a bounce buffer, from which the completion picks the bytes. */
static uint64_t get_by_bounce(mover *self, rx_vector from)
{
    rx_vector to = rx_cursor_peek(self->local, from.block * from.count);
    rx_vector_match(&to, &from);
    from = fit_to_bounce(self, from);
    to.block = from.block;
    to.count = from.count;

    uint64_t low = rx_round_down(rx_vector_low(from), self->rail->get_unit);
    uint64_t bytes = rx_round_up(rx_vector_high(from), self->rail->get_unit) - low;
    rx_transfer *transfer = take(self, bytes);
    from.start += rx_address(transfer->bounce) - low;
    transfer->to = to;
    transfer->from = from;
    transfer->completion = self->completion;
    rx_transfer_move(transfer, false, remote_at(self, low), bytes);
    rx_cursor_advance(self->local, to.block * to.count);
    return to.block * to.count;
}

rx_status rx_rdma_get(rx_peer *peer, rx_cursor *remote, rx_cursor *local, uint64_t bytes,
                      rx_completion *completion)
{
    mover self;
    mover_init(&self, peer, local, completion);
    while (bytes) {
        rx_vector run = rx_cursor_peek(remote, bytes);
        rx_status status = enter_area(&self, run.start);
        if (status)
            return status;
        uint64_t moved =
            move_directly(&self, false, run.start, rx_min(run.block, self.area.high - run.start));
        if (!moved)
            moved = get_by_bounce(&self, run);
        rx_cursor_advance(remote, moved);
        bytes -= moved;
    }
    return RX_OK;
}

static rx_status open_traffic(rx_peer *peer)
{
    peer->channel = calloc(1, sizeof(rdma_channel) + peer->win->plan.rail->handle_size);
    return peer->channel ? RX_OK : RX_ERR_MEMORY;
}

static void close_traffic(rx_peer *peer)
{
    free(peer->channel);
}

static rx_status submit(rx_peer *peer, const rx_op *op)
{
    rx_walk walk;
    rx_walk_open(&walk, op, peer->base);
    if (op->code == RX_PUT)
        return rx_rdma_put(peer, &walk.target, &walk.source, op->bytes, op->completion);
    return rx_rdma_get(peer, &walk.target, &walk.sink, op->bytes, op->completion);
}

static rx_status push(rx_peer *peer, rx_level level)
{
    rdma_channel *channel = peer->channel;
    if (level == RX_REMOTE && channel->doubted && !peer->win->fault.broken) {
        channel->doubted = false;
        read_back(peer, channel->address, (const rx_handle *)channel->handle);
    }
    return peer->win->fault.broken;
}

/* A put's callback only says that its source is free, whatever the BTL's flags claim. */
static void land_writes(rx_peer *peer, rx_traffic *traffic)
{
    rx_btl *btl = peer->win->plan.rail->btl;
    uint64_t writes = traffic->writes, flushed = traffic->flushed;
    if (writes == flushed)
        return;
    if (btl->btl_flush && btl->btl_flush(btl, peer->data_endpoint) != OPAL_SUCCESS)
        rx_window_break(peer->win, peer->rank, RX_ERR_TRANSPORT);
    while (flushed < writes && !atomic_compare_exchange_weak(&traffic->flushed, &flushed, writes))
        continue;
}

static rx_status wait_for_peer(rx_peer *peer, rx_level level)
{
    rx_traffic *traffic = peer->channel;
    if (!rx_pending_is_empty(&traffic->unfinished[level]) ||
        (level == RX_REMOTE && traffic->writes != traffic->flushed))
        rx_tally(&peer->round_trips[RX_RDMA], 1);
    rx_transfers_await(peer, &traffic->unfinished[level]);
    if (level == RX_REMOTE)
        land_writes(peer, traffic);
    return peer->win->fault.broken;
}

static bool is_idle(rx_peer *peer)
{
    const rx_traffic *traffic = peer->channel;
    return rx_pending_is_empty(&traffic->unfinished[RX_REMOTE]) &&
           traffic->writes == traffic->flushed;
}

const rx_route rx_rdma_route = {open_traffic, close_traffic, submit, push, wait_for_peer, is_idle};
