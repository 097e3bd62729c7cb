/* The target's side of a batch. Nothing in a batch is trusted. */
#ifndef RX_CORE_WIRE_SERVE_H
#define RX_CORE_WIRE_SERVE_H

#include "core/data/apply.h"
#include "core/tables/regions.h"
#include "core/wire/batch.h"

typedef struct rx_exposed rx_exposed;
typedef rx_status rx_applier(const rx_op *op, const rx_exposed *memory);

/* The memory that a rank exposes. */
struct rx_exposed {
    uint64_t base, size;
    rx_regions *regions; /* in a dynamic window these stand in for the size, and the base is 0 */
    rx_mutex *regions_mutex;
    rx_stripes *stripes;
    rx_word *counters; /* for notifications */
    uint32_t counter_count;
    rx_applier *_Atomic indirect; /* set if the CPU may not be able to touch the memory */
};

bool rx_regions_cover_op(rx_regions *table, const rx_op *op);

typedef struct {
    uint64_t low, high;
} rx_range;

RX_INLINE bool rx_range_holds(rx_range range, uint64_t low, uint64_t high)
{
    return range.low <= low && low < high && high <= range.high;
}

/* Memory that is surely exposed. In a dynamic window that is the region that was used last. */
RX_INLINE rx_range rx_exposed_contig_range(const rx_exposed *memory)
{
    if (!memory->regions)
        return (rx_range){0, memory->size};
    rx_mutex_enter(memory->regions_mutex);
    const rx_region *recent = memory->regions->recent;
    rx_range range = recent ? (rx_range){recent->base, recent->base + recent->size} : (rx_range){0};
    rx_mutex_leave(memory->regions_mutex);
    return range;
}

RX_INLINE bool rx_exposed_holds(const rx_exposed *memory, const rx_op *op)
{
    bool plainly = rx_range_holds(rx_exposed_contig_range(memory), op->low, op->high);
    if (plainly || !memory->regions)
        return plainly;
    rx_mutex_enter(memory->regions_mutex);
    bool covered = rx_regions_cover_op(memory->regions, op);
    rx_mutex_leave(memory->regions_mutex);
    return covered;
}

/* False if every record is to be decoded in full. Set once, before the first window exists. */
extern __attribute__((visibility("hidden"))) bool rx_serve_takes_shortcuts;

/* Handles a record that is no data operation. Setting `*stall` stops the batch before it. */
typedef rx_status rx_control(void *context, const rx_decoded *decoded, bool *stall);

/* Carries out records until the batch ends or stalls, which `reader->next` tells. A record that
 * is refused changes nothing and those after it still run, so that an unlock is not lost, but for
 * notifications. A malformed one ends the batch. Returns the worst error; the reply is then not to
 * be sent. */
rx_status rx_serve(rx_batch_reader *reader, const rx_exposed *memory, rx_control *control,
                   void *context);

#endif
