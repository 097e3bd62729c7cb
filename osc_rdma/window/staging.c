#include "window/staging.h"

#include "core/packet.h"
#include "host/device.h"

static rx_status stage(uint64_t packed, rx_cursor *spread, uint64_t bytes, bool inward)
{
    rx_status status = RX_OK;
    for (uint64_t end = packed + bytes; !status && packed != end;) {
        rx_strip strip = rx_cursor_take(spread, end - packed);
        for (; !status && strip.count; strip.count--, strip.start += (uint64_t)strip.stride) {
            status = inward ? rx_device_copy(packed, strip.start, strip.block)
                            : rx_device_copy(strip.start, packed, strip.block);
            packed += strip.block;
        }
    }
    return status;
}

rx_status rx_stage_in(void *packed, rx_cursor *from, uint64_t bytes)
{
    return stage(rx_address(packed), from, bytes, true);
}

rx_status rx_stage_out(rx_cursor *to, const void *packed, uint64_t bytes)
{
    return stage(rx_address(packed), to, bytes, false);
}

static rx_status apply_part(const rx_op *op, rx_walk *walk, rx_cursor *target, void *buffer,
                            uint64_t bytes)
{
    bool writes = op->code != RX_GET && op->code != RX_NO_OP;
    bool reads = op->fetches || (op->code != RX_PUT && op->code != RX_REPLACE);
    rx_cursor reader;
    rx_cursor_copy(&reader, target);
    rx_status status = reads ? rx_stage_in(buffer, writes ? &reader : target, bytes) : RX_OK;
    if (status)
        return status;
    rx_cursor_flat(&walk->target, rx_address(buffer));
    rx_apply_part(op, walk, bytes);
    return writes ? rx_stage_out(target, buffer, bytes) : RX_OK;
}

rx_status rx_stage_apply(const rx_op *op, uint64_t base, rx_stripes *stripes)
{
    unsigned char *buffer = rx_packet_new();
    if (!buffer)
        return RX_ERR_MEMORY;
    rx_walk walk;
    rx_cursor target;
    rx_walk_open(&walk, op, base);
    rx_cursor_copy(&target, &walk.target);
    uint64_t limit = RX_PACKET_BYTES - RX_PACKET_BYTES % rx_type_size[op->type];
    uint32_t held = rx_code_is_atomic(op->code) ? rx_stripes_lock(stripes, op->low, op->high) : 0;
    rx_status status = RX_OK;
    while (!status && walk.left)
        status = apply_part(op, &walk, &target, buffer, rx_min(walk.left, limit));
    rx_stripes_unlock(stripes, held);
    rx_packet_free(buffer);
    return status;
}
