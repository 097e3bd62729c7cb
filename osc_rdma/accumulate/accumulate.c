#include "accumulate/accumulate.h"

#include "route/sync/update.h"
#include "route/transfer/element.h"

static rx_status apply_under_lock(rx_peer *peer, const rx_op *op)
{
    rx_status status = op->attempt ? RX_MUST_WAIT : rx_update_lock(peer);
    if (status)
        return status;
    status = rx_route_update(peer, op);
    return rx_first_error(status, rx_update_unlock(peer));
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
    rx_status status = rx_element_reaches(peer, op->type, offset) ? rx_element_apply(peer, &one)
                                                                  : apply_under_lock(peer, &one);
    if (!status && op->fetches)
        rx_unpack(&walk->sink, sink, size);
    walk->left -= size;
    return status;
}

rx_status rx_accumulate_by_network(rx_peer *peer, const rx_op *op)
{
    if (*rx_domain_of(peer->win) == RX_DOMAIN_NETWORK) {
        bool taken;
        rx_status status = rx_route_offer(peer, op, &taken);
        return status || taken ? status : apply_under_lock(peer, op);
    }
    uint64_t size = rx_type_size[op->type];
    bool word =
        (size == sizeof(uint64_t) || size == sizeof(uint32_t)) && !rx_type_is_pair(op->type);
    if (!word || op->attempt)
        return apply_under_lock(peer, op);

    rx_walk walk;
    rx_walk_open(&walk, op, 0);
    rx_status status = RX_OK;
    while (!status && walk.left)
        status = apply_element(peer, op, &walk);
    return status;
}
