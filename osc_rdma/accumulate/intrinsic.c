#include "accumulate/intrinsic.h"

#include "route/rdma.h"

/* Minimum and maximum are left out, since a BTL does not say whether they are signed. */
static const struct {
    mca_btl_base_atomic_op_t op;
    uint32_t flag;
} integer_ops[RX_CODE_COUNT] = {
    [RX_SUM] = {MCA_BTL_ATOMIC_ADD, MCA_BTL_ATOMIC_SUPPORTS_ADD},
    [RX_BAND] = {MCA_BTL_ATOMIC_AND, MCA_BTL_ATOMIC_SUPPORTS_AND},
    [RX_BOR] = {MCA_BTL_ATOMIC_OR, MCA_BTL_ATOMIC_SUPPORTS_OR},
    [RX_BXOR] = {MCA_BTL_ATOMIC_XOR, MCA_BTL_ATOMIC_SUPPORTS_XOR},
    [RX_REPLACE] = {MCA_BTL_ATOMIC_SWAP, MCA_BTL_ATOMIC_SUPPORTS_SWAP},
};

static uint32_t abilities(const rx_peer *peer)
{
    return peer->win->plan.rail->btl->btl_atomic_flags;
}

static uint64_t address_of(const rx_peer *peer, uint64_t offset)
{
    return peer->win->members[peer->rank].base + offset;
}

/* An element that straddles two attached regions has no one handle. A BTL that puts to a
 * device need not have atomics there, and every atomic writes. */
bool rx_intrinsic_reaches(rx_peer *peer, rx_type type, uint64_t offset)
{
    uint64_t size = rx_type_size[type], address = address_of(peer, offset);
    bool narrow = size == sizeof(uint32_t) && (abilities(peer) & MCA_BTL_ATOMIC_SUPPORTS_32BIT);
    rx_area area;
    return (size == sizeof(uint64_t) || narrow) && address % size == 0 &&
           !rx_rdma_locate(peer, address, &area) && area.high - address >= size && !area.no_atomics;
}

bool rx_intrinsic_is_single(const rx_peer *peer, const rx_op *op)
{
    if (op->code == RX_CAS || op->code == RX_NO_OP)
        return true;
    return (op->code == RX_REPLACE || rx_type_is_integer(op->type)) &&
           (abilities(peer) & integer_ops[op->code].flag);
}

/* An element as the number that a BTL takes and gives, whatever the byte order. */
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
    rx_atomic atomic = {.op = MCA_BTL_ATOMIC_ADD, .compares = op->code == RX_CAS, .narrow = narrow};
    if (op->code != RX_NO_OP) {
        atomic.op = integer_ops[op->code].op;
        atomic.operand = load(rx_pointer(op->source.address), narrow);
    }
    if (atomic.compares)
        atomic.expected = load(rx_pointer(op->source.address + op->bytes), narrow);
    return rx_transfer_atomic(peer, remote, atomic, old);
}

static rx_status apply_by_swapping(rx_peer *peer, const rx_op *op, rx_remote remote, uint64_t *old)
{
    rx_atomic swap = {.compares = true, .narrow = op->bytes == sizeof(uint32_t)};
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

rx_status rx_intrinsic_apply(rx_peer *peer, const rx_op *op)
{
    uint64_t address = address_of(peer, op->target.address), old;
    rx_area area;
    rx_status status = rx_rdma_locate(peer, address, &area);
    if (status)
        return status;
    rx_remote remote = {peer->data_endpoint, address, area.handle};
    status = rx_intrinsic_is_single(peer, op) ? apply_once(peer, op, remote, &old)
                                              : apply_by_swapping(peer, op, remote, &old);
    if (!status && op->fetches)
        store(rx_pointer(op->sink.address), op->bytes == sizeof(uint32_t), old);
    return status;
}
