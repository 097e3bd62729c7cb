#include "memory/staging.h"

#include "core/data/update.h"
#include "core/wire/packet.h"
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

static bool stage_at_once(const rx_exposed *memory, uint64_t packed, const rx_vector *vector,
                          bool inward)
{
    uint64_t reach = (vector->count - 1) * (uint64_t)vector->stride + vector->block;
    return vector->count > 1 && vector->stride > 0 &&
           within_region(memory, vector->start, reach) == reach &&
           rx_device_copy_vector(packed, vector, inward);
}

/* `memory` is NULL unless the cursor runs over a window. */
static rx_status stage(const rx_exposed *memory, uint64_t packed, rx_cursor *spread, uint64_t bytes,
                       bool inward)
{
    rx_status status = RX_OK;
    for (uint64_t end = packed + bytes; !status && packed != end;) {
        rx_vector vector = rx_cursor_take(spread, end - packed);
        if (stage_at_once(memory, packed, &vector, inward)) {
            packed += vector.count * vector.block;
            continue;
        }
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

typedef struct {
    rx_updater super;
    const rx_exposed *memory;
} stager;

static rx_status move_staged(rx_updater *updater, bool writing, rx_cursor *target, uint64_t bytes)
{
    return stage(((stager *)updater)->memory, rx_address(updater->buffer), target, bytes, !writing);
}

rx_status rx_stage_apply(const rx_op *op, const rx_exposed *memory)
{
    stager self = {{move_staged, rx_packet_new(), RX_PACKET_BYTES, memory->stripes}, memory};
    rx_status status = self.super.buffer ? rx_update(&self.super, op, memory->base) : RX_ERR_MEMORY;
    rx_packet_free(self.super.buffer);
    return status;
}
