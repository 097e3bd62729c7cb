#include "route/transfer/element.h"

#include "route/transfer/area.h"
#include "route/transfer/transfer.h"

static uint64_t address_of(const rx_peer *peer, uint64_t offset)
{
    return peer->member.base + offset;
}

/* An element that straddles two attached regions has no single key. Device memory is ruled out
 * since a network need not have atomics there, and read-only memory since every atomic writes. */
bool rx_element_reaches(rx_peer *peer, rx_type type, uint64_t offset)
{
    uint64_t size = rx_type_size[type], address = address_of(peer, offset);
    bool narrow = size == sizeof(uint32_t) && peer->win->memory.rma->can.narrow_atomics;
    rx_area area;
    return (size == sizeof(uint64_t) || narrow) && address % size == 0 &&
           !rx_area_find(peer, address, true, &area) && area.high - address >= size &&
           !area.no_atomics;
}

bool rx_element_is_single(const rx_peer *peer, const rx_op *op)
{
    if (op->code == RX_CAS || op->code == RX_NO_OP)
        return true;
    return (op->code == RX_REPLACE || rx_type_is_integer(op->type)) &&
           rx_rma_has_atomic(peer->win->memory.rma, op->code);
}

/* An element as the number that a network takes and gives, whatever the byte order. */
typedef union {
    uint64_t wide;
    uint32_t narrow;
} element;

static uint64_t load(const void *place, bool narrow)
{
    element value;
    memcpy(&value, place, narrow ? sizeof value.narrow : sizeof value.wide);
    return narrow ? value.narrow : value.wide;
}

static void store(void *place, bool narrow, uint64_t number)
{
    element value = narrow ? (element){.narrow = (uint32_t)number} : (element){.wide = number};
    memcpy(place, &value, narrow ? sizeof value.narrow : sizeof value.wide);
}

static rx_status apply_once(rx_peer *peer, const rx_op *op, rx_remote remote, uint64_t *old)
{
    bool narrow = op->bytes == sizeof(uint32_t);
    rx_atomic atomic = {.code = RX_SUM, .narrow = narrow};
    if (op->code != RX_NO_OP) {
        atomic.code = op->code;
        atomic.operand = load(rx_pointer(op->source.address), narrow);
    }
    if (op->code == RX_CAS)
        atomic.expected = load(rx_pointer(op->source.address + op->bytes), narrow);
    return rx_transfer_atomic(peer, remote, atomic, old);
}

static rx_status apply_by_swapping(rx_peer *peer, const rx_op *op, rx_remote remote, uint64_t *old)
{
    rx_atomic swap = {.code = RX_CAS, .narrow = op->bytes == sizeof(uint32_t)};
    rx_status status;
    *old = 0;
    do {
        element value;
        swap.expected = *old;
        store(&value, swap.narrow, swap.expected);
        rx_apply_element(op->code, op->type, &value, rx_pointer(op->source.address), NULL);
        swap.operand = load(&value, swap.narrow);
        status = rx_transfer_atomic(peer, remote, swap, old);
    } while (!status && *old != swap.expected);
    return status;
}

rx_status rx_element_apply(rx_peer *peer, const rx_op *op)
{
    uint64_t address = address_of(peer, op->target.address), old;
    rx_area area;
    rx_status status = rx_area_find(peer, address, true, &area);
    if (status)
        return status;
    rx_remote remote = {peer->data_endpoint, address, area.key};
    status = rx_element_is_single(peer, op) ? apply_once(peer, op, remote, &old)
                                            : apply_by_swapping(peer, op, remote, &old);
    if (!status && op->fetches)
        store(rx_pointer(op->sink.address), op->bytes == sizeof(uint32_t), old);
    return status;
}
