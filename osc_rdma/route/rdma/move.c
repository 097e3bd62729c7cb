#include "route/rdma/move.h"

#include "host/device.h"
#include "memory/segment.h"
#include "net/networks.h"
#include "route/state.h"
#include "route/transfer/area.h"

enum {
    /* Below this, a copy through a bounce buffer is cheaper than a registration. */
    DIRECT_BYTES = 8 * 1024,
};

_Static_assert((int)DIRECT_BYTES <= (int)RX_LARGE_BOUNCE,
               "what is not direct fits a bounce buffer");

/* One put or get on its way through. */
typedef struct {
    rx_peer *peer;
    const rx_rma *rma;
    rx_completion *completion;
    rx_cursor *local;
    bool may_wait;
    rx_status stop;     /* why the last piece has not been moved */
    bool unregistrable; /* the local buffer, so all of it goes by bounce buffers */
    rx_area area;
} mover;

static void mover_init(mover *self, rx_peer *peer, rx_cursor *local, rx_completion *completion)
{
    self->peer = peer;
    self->rma = rx_networks_rma(peer->data_btl_index);
    self->completion = completion;
    self->local = local;
    self->may_wait = true;
    self->stop = RX_OK;
    self->unregistrable = false;
    self->area.low = self->area.high = 0;
    self->area.key = NULL;
}

static rx_status enter_area(mover *self, uint64_t address)
{
    rx_status broken = self->peer->win->fault.broken;
    if (broken || (address >= self->area.low && address < self->area.high))
        return broken;
    return rx_area_find(self->peer, address, self->may_wait, &self->area);
}

static rx_remote remote_at(const mover *self, uint64_t address)
{
    return (rx_remote){self->peer->data_endpoint, address, self->area.key};
}

/* NULL if the mover has to stop. */
static rx_transfer *take(mover *self, uint64_t bytes)
{
    rx_transfer *transfer =
        (self->may_wait ? rx_transfer_take : rx_transfer_try)(self->peer, bytes);
    if (transfer)
        transfer->traffic = &rx_link_of(self->peer)->rdma->traffic;
    else
        self->stop = RX_LATER;
    return transfer;
}

/* Returns whether the transfer has finished already. */
static bool start(mover *self, rx_transfer *transfer, bool writing, uint64_t remote, uint64_t bytes)
{
    rx_posting posting = rx_transfer_move(transfer, writing, remote_at(self, remote), bytes);
    if (posting == RX_BUSY)
        self->stop = RX_LATER;
    return posting == RX_FINISHED;
}

static void read_back(mover *self, uint64_t address)
{
    uint64_t unit = self->rma->can.get_unit;
    rx_transfer *transfer = take(self, unit);
    if (transfer)
        start(self, transfer, false, rx_round_down(address, unit), unit);
}

void rx_rdma_read_back(rx_peer *peer)
{
    rx_rdma_peer *own = rx_link_of(peer)->rdma;
    mover self;
    mover_init(&self, peer, NULL, NULL);
    self.area.key = own->key;
    own->needs_read_back = false;
    read_back(&self, own->address);
}

/* A put that finishes while it is being posted has had no acknowledgement from the target. If the
 * network's flush is no proof of it either, a get follows, which the NIC keeps behind the put. With
 * threads that happens at once, since each may have its own queue; if the get cannot be posted, the
 * put counts as not made. */
static void post(mover *self, rx_transfer *transfer, bool writing, uint64_t remote, uint64_t bytes)
{
    if (!start(self, transfer, writing, remote, bytes) || !writing ||
        !self->rma->can.flush_may_miss)
        return;
    if (rx_threaded) {
        read_back(self, remote);
        return;
    }
    rx_rdma_peer *own = rx_link_of(self->peer)->rdma;
    own->needs_read_back = true;
    own->address = remote;
    if (self->area.key)
        memcpy(own->key, self->area.key, self->rma->can.key_size);
}

/* Whether the network would refuse a put's source as read-only. A mapping is read-only as a whole,
 * so this looks only at the two ends. */
static bool is_unusable_source(const rx_rma *rma, uint64_t address, uint64_t bytes)
{
    return rma->can.needs_writable_source && !rx_device_holds(address) &&
           (rx_memory_is_read_only(address) || rx_memory_is_read_only(address + bytes - 1));
}

/* Moves the start of a contiguous run directly from or to the user's buffer, if that is allowed
 * and worth it. Returns the bytes, or 0. */
static uint64_t move_directly(mover *self, bool writing, uint64_t remote, uint64_t bytes)
{
    if (bytes < DIRECT_BYTES || self->unregistrable)
        return 0;
    const rx_rma *rma = self->rma;
    uint64_t unit = writing ? rma->can.put_unit : rma->can.get_unit;
    rx_vector local = rx_cursor_peek(self->local, bytes);
    if (local.block < DIRECT_BYTES || (local.start | remote) & (unit - 1))
        return 0;
    bytes =
        rx_min(rx_round_down(local.block, unit), writing ? rma->can.put_limit : rma->can.get_limit);

    rx_registration *registration;
    unsigned rights = writing ? 0 : RX_LOCAL_WRITE;
    self->unregistrable = (writing && is_unusable_source(rma, local.start, bytes)) ||
                          rx_register(rma, local.start, bytes, rights, &registration);
    if (self->unregistrable)
        return 0;
    rx_transfer *transfer = take(self, 0);
    if (!transfer) {
        rx_deregister(rma, &registration);
        return bytes;
    }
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
    if (!self->may_wait) {
        self->stop = RX_MUST_WAIT;
        return 0;
    }
    unsigned char data[sizeof(uint64_t)];
    uint64_t offset = remote % sizeof data, seen = 0;
    bytes = rx_min(bytes, sizeof data - offset);
    rx_pack(data, self->local, bytes);
    rx_atomic swap = {.code = RX_CAS};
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
    uint64_t unit = self->rma->can.put_unit;
    if (bytes < unit || remote & (unit - 1))
        return put_edge(self, remote, bytes);
    uint64_t moved = move_directly(self, true, remote, bytes);
    if (moved)
        return moved;
    bytes = rx_min(rx_round_down(bytes, unit), rx_min(self->rma->can.put_limit, RX_LARGE_BOUNCE));
    rx_transfer *transfer = take(self, bytes);
    if (!transfer)
        return 0;
    rx_pack(transfer->bounce, self->local, bytes);
    post(self, transfer, true, remote, bytes);
    return bytes;
}

/* Cuts a vector down to what one bounce buffer can fetch from the current area. */
static rx_vector fit_to_bounce(const mover *self, rx_vector vector)
{
    uint64_t unit = self->rma->can.get_unit,
             limit = rx_min(self->rma->can.get_limit, RX_LARGE_BOUNCE);
    uint64_t step = rx_vector_step(vector);
    uint64_t room = limit > 2 * unit ? limit - 2 * (unit - 1) : 0;
    if (vector.count > 1 && step <= RX_DENSE_STRIDE && vector.block < room) {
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

    uint64_t low = rx_round_down(rx_vector_low(from), self->rma->can.get_unit);
    uint64_t bytes = rx_round_up(rx_vector_high(from), self->rma->can.get_unit) - low;
    rx_transfer *transfer = take(self, bytes);
    if (!transfer)
        return 0;
    from.start += rx_address(transfer->bounce) - low;
    transfer->to = to;
    transfer->from = from;
    transfer->completion = self->completion;
    start(self, transfer, false, low, bytes);
    rx_cursor_advance(self->local, to.block * to.count);
    return to.block * to.count;
}

/* Returns how many bytes of a run it has dealt with, which means nothing if the mover stops. */
static uint64_t move_some(mover *self, bool writing, rx_vector run)
{
    uint64_t contiguous = rx_min(run.block, self->area.high - run.start);
    if (writing)
        return put_some(self, run.start, contiguous);
    uint64_t moved = move_directly(self, false, run.start, contiguous);
    return moved ? moved : get_by_bounce(self, run);
}

/* Moves the next `*left` bytes, and counts them down as it goes. */
static rx_status move(mover *self, bool writing, rx_cursor *remote, uint64_t *left)
{
    while (*left) {
        rx_vector run = rx_cursor_peek(remote, *left);
        rx_status status = enter_area(self, run.start);
        if (status)
            return status;
        uint64_t moved = move_some(self, writing, run);
        if (self->stop)
            return self->stop;
        rx_cursor_advance(remote, moved);
        *left -= moved;
    }
    return RX_OK;
}

rx_status rx_rdma_move(rx_peer *peer, bool writing, rx_cursor *remote, rx_cursor *local,
                       uint64_t bytes)
{
    mover self;
    mover_init(&self, peer, local, NULL);
    return move(&self, writing, remote, &bytes);
}

rx_status rx_rdma_put_or_get(rx_peer *peer, const rx_op *op)
{
    bool writing = op->code == RX_PUT;
    rx_walk walk;
    rx_walk_open(&walk, op, peer->base);
    mover self;
    mover_init(&self, peer, writing ? &walk.source : &walk.sink, op->completion);
    self.may_wait = !op->attempt;
    rx_status status = move(&self, writing, &walk.target, &walk.left);
    return rx_op_stop(op, op->bytes - walk.left, status);
}
