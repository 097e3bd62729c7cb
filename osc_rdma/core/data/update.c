#include "core/data/update.h"

static rx_status update_chunk(rx_updater *self, const rx_op *op, rx_walk *walk, rx_cursor *target,
                              uint64_t bytes)
{
    bool writes = op->code != RX_GET && op->code != RX_NO_OP;
    bool reads = op->fetches || (op->code != RX_PUT && op->code != RX_REPLACE);
    rx_cursor reader;
    rx_cursor_copy(&reader, target);
    rx_status status = reads ? self->move(self, false, writes ? &reader : target, bytes) : RX_OK;
    if (status)
        return status;
    rx_cursor_flat(&walk->target, rx_address(self->buffer));
    rx_apply_chunk(op, walk, bytes);
    return writes ? self->move(self, true, target, bytes) : RX_OK;
}

static uint32_t enter_stripes(const rx_updater *self, const rx_op *op, uint64_t done,
                              uint64_t bytes)
{
    if (!self->stripes || !rx_code_is_atomic(op->code))
        return 0;
    if (op->target.layout)
        return rx_stripes_enter(self->stripes, op->low, op->high);
    uint64_t low = op->target.address + done;
    return rx_stripes_enter(self->stripes, low, low + bytes);
}

rx_status rx_update(rx_updater *self, const rx_op *op, uint64_t base)
{
    uint64_t limit = self->capacity - self->capacity % rx_type_size[op->type];
    rx_walk walk;
    rx_cursor target;
    rx_walk_open(&walk, op, base);
    rx_cursor_copy(&target, &walk.target);
    rx_status status = RX_OK;
    while (!status && walk.left) {
        uint64_t bytes = rx_min(walk.left, limit);
        uint32_t held = enter_stripes(self, op, op->bytes - walk.left, bytes);
        status = update_chunk(self, op, &walk, &target, bytes);
        rx_stripes_leave(self->stripes, held);
    }
    return status;
}
