#include "route/single_copy/cross.h"

#include <sys/uio.h>

#include "core/data/update.h"
#include "core/wire/packet.h"
#include "route/state.h"

enum {
    PIECES = 256,
    LARGEST_CALL = 1 << 30,
    /* The kernel pins pages anew for each piece, which costs as much as copying this many bytes.
     * It is less than a page, so the gaps that we read are always mapped. */
    DENSE_STRIDE = 1024,
    SPAN_BYTES = 32 * 1024,
    STAGE_BYTES = 64 * 1024,
};

typedef struct {
    struct iovec pieces[PIECES];
    size_t count;
} piece_list;

/* Copies in one direction that wait for one system call. It lies in a packet, since programs make
 * RMA calls from threads with small stacks. */
typedef struct {
    rx_updater updater;
    int pid;
    bool writing;
    rx_status status;
    uint64_t bytes;
    piece_list local, remote;
    rx_decoded decoded;
    _Alignas(RX_CACHE_LINE) unsigned char bounding_span[SPAN_BYTES], stage[STAGE_BYTES];
} mover;

_Static_assert(sizeof(mover) <= RX_PACKET_BYTES, "a mover fits in a packet");

static mover *mover_new(const rx_peer *peer)
{
    mover *self = (mover *)rx_packet_new();
    if (!self)
        return NULL;
    self->pid = peer->member.pid;
    self->writing = false;
    self->status = RX_OK;
    self->bytes = self->local.count = self->remote.count = 0;
    return self;
}

static rx_status mover_flush(mover *self)
{
    if (self->bytes) {
        ssize_t moved = (self->writing ? process_vm_writev : process_vm_readv)(
            self->pid, self->local.pieces, self->local.count, self->remote.pieces,
            self->remote.count, 0);
        if (moved != (ssize_t)self->bytes)
            self->status = RX_ERR_TRANSPORT;
    }
    self->bytes = self->local.count = self->remote.count = 0;
    return self->status;
}

static rx_status mover_finish(mover *self)
{
    rx_status status = mover_flush(self);
    rx_packet_free(self);
    return status;
}

static void append(piece_list *list, uint64_t address, uint64_t bytes)
{
    struct iovec *last = list->count ? &list->pieces[list->count - 1] : NULL;
    if (last && rx_address(last->iov_base) + last->iov_len == address)
        last->iov_len += bytes;
    else
        list->pieces[list->count++] = (struct iovec){rx_pointer(address), bytes};
}

static void mover_add(mover *self, bool writing, uint64_t local, uint64_t remote, uint64_t bytes)
{
    for (uint64_t done = 0; done < bytes;) {
        if (writing != self->writing || self->local.count == PIECES ||
            self->remote.count == PIECES || self->bytes == LARGEST_CALL)
            mover_flush(self);
        uint64_t chunk = rx_min(bytes - done, LARGEST_CALL - self->bytes);
        self->writing = writing;
        append(&self->local, local + done, chunk);
        append(&self->remote, remote + done, chunk);
        self->bytes += chunk;
        done += chunk;
    }
}

/* Reads many blocks with their gaps in one piece. Returns how many it took. */
static uint64_t read_span(mover *self, rx_vector local, rx_vector remote)
{
    unsigned char *bounding_span = self->bounding_span;
    uint64_t step = rx_vector_step(remote);
    local.count = remote.count = rx_min(remote.count, SPAN_BYTES / rx_max(step, remote.block));
    uint64_t low = rx_vector_low(remote);
    mover_add(self, false, rx_address(bounding_span), low, rx_vector_high(remote) - low);
    remote.start += rx_address(bounding_span) - low;
    if (!mover_flush(self))
        rx_copy_vector(&local, &remote);
    return local.count;
}

static bool is_dense(rx_vector vector)
{
    return vector.count > 2 && vector.block <= DENSE_STRIDE && vector.stride <= DENSE_STRIDE &&
           vector.stride >= -DENSE_STRIDE;
}

static void move(mover *self, bool writing, rx_cursor *local, rx_cursor *remote, uint64_t bytes)
{
    while (bytes) {
        rx_vector here = rx_cursor_peek(local, bytes), there = rx_cursor_peek(remote, bytes);
        rx_vector_match(&here, &there);
        if (!writing && is_dense(there)) {
            here.count = read_span(self, here, there);
        } else {
            for (uint64_t i = 0; i < here.count; i++)
                mover_add(self, writing, here.start + i * (uint64_t)here.stride,
                          there.start + i * (uint64_t)there.stride, here.block);
        }
        uint64_t moved = here.block * here.count;
        rx_cursor_advance(local, moved);
        rx_cursor_advance(remote, moved);
        bytes -= moved;
    }
}

static rx_status move_and_wait(rx_updater *updater, bool writing, rx_cursor *target, uint64_t bytes)
{
    mover *self = (mover *)updater;
    rx_cursor buffer;
    rx_cursor_flat(&buffer, rx_address(updater->buffer));
    move(self, writing, &buffer, target, bytes);
    return mover_flush(self);
}

static void apply(mover *self, const rx_peer *peer, const rx_op *op)
{
    if (rx_code_is_atomic(op->code)) {
        self->updater = (rx_updater){move_and_wait, self->stage, STAGE_BYTES, peer->stripes};
        if (!mover_flush(self))
            rx_update(&self->updater, op, peer->base);
        return;
    }
    rx_walk walk;
    rx_walk_open(&walk, op, peer->base);
    bool writing = op->code == RX_PUT;
    move(self, writing, writing ? &walk.source : &walk.sink, &walk.target, op->bytes);
}

rx_status rx_cross_copy(int pid, bool writing, uint64_t local, uint64_t remote, uint64_t bytes)
{
    for (uint64_t done = 0, chunk; done < bytes; done += chunk) {
        chunk = rx_min(bytes - done, LARGEST_CALL);
        struct iovec here = {rx_pointer(local + done), chunk};
        struct iovec there = {rx_pointer(remote + done), chunk};
        if ((writing ? process_vm_writev : process_vm_readv)(pid, &here, 1, &there, 1, 0) !=
            (ssize_t)chunk)
            return RX_ERR_TRANSPORT;
    }
    return RX_OK;
}

rx_status rx_cross_copy_window(const rx_peer *peer, bool writing, uint64_t local, uint64_t offset,
                               uint64_t bytes)
{
    rx_smsc_peer *smsc = &rx_link_of(peer)->smsc;
    if (rx_smsc_reaches(smsc, peer->win->ompi_win->w_group, peer->rank))
        return rx_smsc_copy(smsc, writing, local, peer->base + offset, bytes);
    return rx_cross_copy(peer->member.pid, writing, local, peer->base + offset, bytes);
}

rx_status rx_cross_apply(const rx_peer *peer, const rx_op *op)
{
    bool writing = op->code == RX_PUT;
    if (!rx_code_is_atomic(op->code) && rx_op_is_flat(op))
        return rx_cross_copy_window(peer, writing, writing ? op->source.address : op->sink.address,
                                    op->target.address, op->bytes);
    mover *self = mover_new(peer);
    if (!self)
        return RX_ERR_MEMORY;
    apply(self, peer, op);
    return mover_finish(self);
}

rx_status rx_cross_serve(const rx_peer *peer, rx_batch_reader *reader)
{
    mover *self = mover_new(peer);
    if (!self)
        return RX_ERR_MEMORY;
    const rx_record *record = &self->decoded.record;
    const rx_op *op = &self->decoded.op;
    while (reader->next != reader->end) {
        if (rx_batch_read(reader, &self->decoded)) {
            rx_packet_free(self);
            return RX_ERR_MALFORMED;
        }
        if (record->kind < RX_CODE_COUNT)
            apply(self, peer, op);
        else if (record->kind == RX_RECORD_PULL || record->kind == RX_RECORD_PUSH)
            mover_add(self, record->kind == RX_RECORD_PULL, op->source.address,
                      peer->base + record->offset, record->bytes);
        else if (record->kind == RX_RECORD_SIGNAL && !mover_flush(self))
            rx_state_serve_signal(peer->state, peer->win->peer_slots, record->bytes,
                                  record->offset);
        else if (record->kind == RX_RECORD_NOTIFY && !mover_flush(self))
            rx_peer_notify_by_cpu(peer, (uint32_t)record->offset);
    }
    return mover_finish(self);
}
