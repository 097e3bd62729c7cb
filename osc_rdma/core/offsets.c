#include "core/offsets.h"

#include <stdlib.h>
#include <string.h>

enum {
    SMALLEST_UNIT = 4,
    LARGEST_UNIT = 16,
    MOST_UNITS_PER_BLOCK = 12,  /* on average; longer blocks are faster as vectors */
    MOST_BLOCKS_PER_VECTOR = 4, /* and so are regular ones */
    STAGE_BYTES = 2048
};

rx_offsets *rx_offsets_of(const rx_layout *layout, int64_t low, int64_t high)
{
    const rx_node *end = layout->nodes + layout->length;
    uint64_t bytes = 0, blocks = 0, lengths = LARGEST_UNIT;
    for (const rx_node *node = layout->nodes; node < end; node++) {
        if (node->body)
            return NULL;
        bytes += node->vector.block * node->vector.count;
        blocks += node->vector.count;
        lengths |= node->vector.block;
    }
    uint64_t unit = lengths & -lengths;
    if (unit < SMALLEST_UNIT || blocks > MOST_BLOCKS_PER_VECTOR * layout->length ||
        bytes / unit > MOST_UNITS_PER_BLOCK * blocks || (uint64_t)high - (uint64_t)low > UINT32_MAX)
        return NULL;
    rx_offsets *self = malloc(sizeof *self + bytes / unit * sizeof *self->at);
    if (!self)
        return NULL;
    self->origin = (uint64_t)low;
    self->unit = (uint32_t)unit;
    uint32_t *next = self->at;
    for (const rx_node *node = layout->nodes; node < end; node++) {
        for (rx_vector left = node->vector; left.count--; left.start += (uint64_t)left.stride) {
            for (uint64_t done = 0; done < left.block; done += unit)
                *next++ = (uint32_t)(left.start + done - self->origin);
        }
    }
    return self;
}

/* With no offsets, the units follow each other from the base. */
typedef struct {
    uint64_t base;
    const uint32_t *at;
} side;

static side side_of(rx_span span)
{
    const rx_offsets *offsets = span.layout ? span.layout->offsets : NULL;
    return offsets ? (side){span.address + offsets->origin, offsets->at}
                   : (side){span.address, NULL};
}

static side after(side self, size_t units, size_t unit)
{
    return self.at ? (side){self.base, self.at + units} : (side){self.base + units * unit, NULL};
}

/* Inlined with constants for all but the count. */
RX_INLINE void move_units(side to, side from, size_t count, size_t unit, bool scatters,
                          bool gathers)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        memcpy(rx_pointer(to.base + (scatters ? to.at[i] : i * unit)),
               rx_pointer(from.base + (gathers ? from.at[i] : i * unit)), unit);
}

RX_INLINE void move_of_unit(side to, side from, size_t count, size_t unit)
{
    if (to.at && from.at)
        move_units(to, from, count, unit, true, true);
    else if (to.at)
        move_units(to, from, count, unit, true, false);
    else if (from.at)
        move_units(to, from, count, unit, false, true);
    else
        memcpy(rx_pointer(to.base), rx_pointer(from.base), count * unit);
}

static void move(side to, side from, size_t count, size_t unit)
{
    if (unit == 4)
        move_of_unit(to, from, count, 4);
    else if (unit == 8)
        move_of_unit(to, from, count, 8);
    else
        move_of_unit(to, from, count, 16);
}

/* The kernels are fastest on contiguous elements. */
static void reduce(rx_kernel *kernel, side to, side from, size_t count, size_t unit)
{
    _Alignas(RX_CACHE_LINE) unsigned char stages[2][STAGE_BYTES];
    const side target = {rx_address(stages[0]), NULL};
    for (size_t done = 0, part; done < count; done += part) {
        part = rx_min(count - done, STAGE_BYTES / unit);
        side source = from.at ? (side){rx_address(stages[1]), NULL} : after(from, done, unit);
        if (from.at)
            move(source, after(from, done, unit), part, unit);
        move(target, after(to, done, unit), part, unit);
        kernel(stages[0], rx_pointer(source.base), part * unit, 1, 0, 0);
        move(after(to, done, unit), target, part, unit);
    }
}

/* 0 for a contiguous side, and 1, which no other can match, for one that has no offsets to go by.
 */
static uint32_t unit_of(rx_span span)
{
    if (!span.layout)
        return 0;
    return span.layout->offsets && !span.skip ? span.layout->offsets->unit : 1;
}

bool rx_offsets_combine(rx_kernel *kernel, rx_span to, rx_span from, uint64_t bytes)
{
    uint32_t unit = unit_of(to) | unit_of(from);
    if (unit < SMALLEST_UNIT || unit & (unit - 1) || bytes & (unit - 1))
        return false;
    if (kernel)
        reduce(kernel, side_of(to), side_of(from), bytes / unit, unit);
    else
        move(side_of(to), side_of(from), bytes / unit, unit);
    return true;
}
