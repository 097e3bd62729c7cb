#include "window/staging.h"

#include "core/packet.h"
#include "host/device.h"

/* Adjacent regions may be separate allocations, or lie on different sides, so no copy spans two. */
static uint64_t within_region(const rx_exposed *memory, uint64_t address, uint64_t bytes)
{
    if (!memory || !memory->regions)
        return bytes;
    rx_mutex_enter(memory->regions_mutex);
    const rx_region *region = rx_regions_find(memory->regions, address);
    if (region)
        bytes = rx_min(bytes, region->base + region->size - address);
    rx_mutex_leave(memory->regions_mutex);
    return bytes;
}

static rx_status stage_block(const rx_exposed *memory, uint64_t packed, uint64_t address,
                             uint64_t bytes, bool inward)
{
    rx_status status = RX_OK;
    for (uint64_t done = 0, chunk; !status && done < bytes; done += chunk) {
        chunk = within_region(memory, address + done, bytes - done);
        status = inward ? rx_device_copy(packed + done, address + done, chunk)
                        : rx_device_copy(address + done, packed + done, chunk);
    }
    return status;
}

/* `memory` is NULL unless the cursor runs over a window. */
static rx_status stage(const rx_exposed *memory, uint64_t packed, rx_cursor *spread, uint64_t bytes,
                       bool inward)
{
    rx_status status = RX_OK;
    for (uint64_t end = packed + bytes; !status && packed != end;) {
        rx_vector vector = rx_cursor_take(spread, end - packed);
        for (; !status && vector.count; vector.count--, vector.start += (uint64_t)vector.stride) {
            status = stage_block(memory, packed, vector.start, vector.block, inward);
            packed += vector.block;
        }
    }
    return status;
}

rx_status rx_stage_in(void *packed, rx_cursor *from, uint64_t bytes)
{
    return stage(NULL, rx_address(packed), from, bytes, true);
}

rx_status rx_stage_out(rx_cursor *to, const void *packed, uint64_t bytes)
{
    return stage(NULL, rx_address(packed), to, bytes, false);
}

static rx_status apply_part(const rx_op *op, const rx_exposed *memory, rx_walk *walk,
                            rx_cursor *target, uint64_t buffer, uint64_t bytes)
{
    bool writes = op->code != RX_GET && op->code != RX_NO_OP;
    bool reads = op->fetches || (op->code != RX_PUT && op->code != RX_REPLACE);
    rx_cursor reader;
    rx_cursor_copy(&reader, target);
    rx_status status =
        reads ? stage(memory, buffer, writes ? &reader : target, bytes, true) : RX_OK;
    if (status)
        return status;
    rx_cursor_flat(&walk->target, buffer);
    rx_apply_chunk(op, walk, bytes);
    return writes ? stage(memory, buffer, target, bytes, false) : RX_OK;
}

rx_status rx_stage_apply(const rx_op *op, const rx_exposed *memory)
{
    rx_stripes *stripes = memory->stripes;
    unsigned char *buffer = rx_packet_new();
    if (!buffer)
        return RX_ERR_MEMORY;
    rx_walk walk;
    rx_cursor target;
    rx_walk_open(&walk, op, memory->base);
    rx_cursor_copy(&target, &walk.target);
    uint64_t limit = RX_PACKET_BYTES - RX_PACKET_BYTES % rx_type_size[op->type];
    uint32_t held = rx_code_is_atomic(op->code) ? rx_stripes_enter(stripes, op->low, op->high) : 0;
    rx_status status = RX_OK;
    while (!status && walk.left)
        status =
            apply_part(op, memory, &walk, &target, rx_address(buffer), rx_min(walk.left, limit));
    rx_stripes_leave(stripes, held);
    rx_packet_free(buffer);
    return status;
}
