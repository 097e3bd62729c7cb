#include "accumulate/accumulate.h"

#include "accumulate/intrinsic.h"
#include "core/packet.h"
#include "route/rdma.h"
#include "route/state.h"
#include "window/fault.h"

/* Reads, reduces and writes back the next `bytes`, and waits until they have landed. */
static rx_status update(rx_peer *peer, const rx_op *op, rx_walk *walk, rx_cursor *remote,
                        void *stage, uint64_t bytes)
{
    rx_cursor reader, staged;
    rx_status status = RX_OK;
    if (op->code != RX_REPLACE || op->fetches) {
        rx_cursor_copy(&reader, remote);
        rx_cursor_flat(&staged, rx_address(stage));
        status = rx_rdma_get(peer, op->code == RX_NO_OP ? remote : &reader, &staged, bytes, NULL);
        status = rx_first_error(status, rx_route_flush(peer, RX_LOCAL));
    }
    if (status)
        return status;
    rx_cursor_flat(&walk->target, rx_address(stage));
    rx_apply_chunk(op, walk, bytes);
    if (op->code == RX_NO_OP)
        return RX_OK;
    rx_cursor_flat(&staged, rx_address(stage));
    status = rx_rdma_put(peer, remote, &staged, bytes, NULL);
    return rx_first_error(status, rx_route_flush(peer, RX_REMOTE));
}

static rx_status apply_staged(rx_peer *peer, const rx_op *op)
{
    unsigned char *stage = rx_packet_new();
    rx_status status = stage ? RX_OK : rx_window_break(peer->win, peer->rank, RX_ERR_MEMORY);
    uint64_t limit = RX_PACKET_BYTES - RX_PACKET_BYTES % rx_type_size[op->type];
    rx_walk walk;
    rx_cursor remote;
    rx_walk_open(&walk, op, peer->base);
    rx_cursor_copy(&remote, &walk.target);
    while (!status && walk.left)
        status = update(peer, op, &walk, &remote, stage, rx_min(walk.left, limit));
    rx_packet_free(stage);
    return status;
}

/* With all other updates of the peer's memory held off. */
static rx_status apply_excluding(rx_peer *peer, const rx_op *op)
{
    if (peer->route != RX_RDMA) {
        rx_status status = rx_route_submit(peer, op);
        return rx_first_error(status, rx_route_flush(peer, RX_REMOTE));
    }
    /* A get reads as fast as an atomic, and also where the memory cannot be written. */
    bool single = op->code != RX_NO_OP && op->bytes == rx_type_size[op->type] &&
                  rx_op_is_flat(op) && rx_intrinsic_is_single(peer, op) &&
                  rx_intrinsic_reaches(peer, op->type, op->target.address);
    return single ? rx_intrinsic_apply(peer, op) : apply_staged(peer, op);
}

static rx_status apply_under_lock(rx_peer *peer, const rx_op *op)
{
    const size_t word = offsetof(rx_state, update_lock);
    if (peer->alone)
        return apply_excluding(peer, op);
    rx_status status = rx_state_lock(peer, word, RX_LOCK_WRITER);
    if (status)
        return status;
    status = apply_excluding(peer, op);
    return rx_first_error(status, rx_state_unlock(peer, word, RX_LOCK_WRITER));
}

/* The next element of a walk: lock-free if the atomics reach it, and otherwise under the lock. */
static rx_status apply_element(rx_peer *peer, const rx_op *op, rx_walk *walk)
{
    unsigned char source[2 * sizeof(uint64_t)], sink[sizeof(uint64_t)];
    uint64_t size = rx_type_size[op->type], offset = rx_cursor_take(&walk->target, size).start;
    rx_op one = {.code = op->code,
                 .type = op->type,
                 .fetches = op->fetches,
                 .bytes = size,
                 .target = {offset, NULL, 0},
                 .low = offset,
                 .high = offset + size,
                 .source = {rx_address(source), NULL, 0},
                 .sink = {rx_address(sink), NULL, 0}};
    rx_pack(source, &walk->source, rx_source_bytes(op->code, size));
    rx_status status = rx_intrinsic_reaches(peer, op->type, offset) ? rx_intrinsic_apply(peer, &one)
                                                                    : apply_under_lock(peer, &one);
    if (!status && op->fetches)
        rx_unpack(&walk->sink, sink, size);
    walk->left -= size;
    return status;
}

rx_status rx_accumulate_by_network(rx_peer *peer, const rx_op *op)
{
    uint64_t size = rx_type_size[op->type];
    bool word =
        (size == sizeof(uint64_t) || size == sizeof(uint32_t)) && !rx_type_is_pair(op->type);
    if (peer->win->plan.domain == RX_DOMAIN_NETWORK || !word)
        return apply_under_lock(peer, op);

    rx_walk walk;
    rx_walk_open(&walk, op, 0);
    rx_status status = RX_OK;
    while (!status && walk.left)
        status = apply_element(peer, op, &walk);
    return status;
}
