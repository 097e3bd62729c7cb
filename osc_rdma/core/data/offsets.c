#include "core/data/offsets.h"

#include <stdlib.h>
#include <string.h>

#include "core/debug.h"

enum {
    LARGEST_UNIT = 16,
    MOST_UNITS_PER_BLOCK = 12,  /* on average; longer blocks are faster as vectors */
    MOST_BLOCKS_PER_VECTOR = 4, /* and so are regular ones */
    MOST_UNITS_OF_A_LOOP = 1 << 18,
    NO_UNIT = 3, /* no power of two, so it matches no unit */
    STAGE_BYTES = 2048
};

static bool suits(const rx_compiled *list, uint64_t unit)
{
    const rx_layout *layout = &list->layout;
    bool loops = layout->nodes[0].body;
    uint64_t blocks = 0, repeats = loops ? layout->nodes[0].vector.count : 1;
    for (size_t i = loops; i < layout->length; i++)
        blocks += layout->nodes[i].vector.count;
    /* A loop with many repeats of few vectors is left to a sweep, which runs across the repeats. */
    return repeats <= 2 * layout->length && blocks <= MOST_BLOCKS_PER_VECTOR * layout->length &&
           list->bytes / repeats / unit <= MOST_UNITS_PER_BLOCK * blocks &&
           (!loops || list->bytes / unit <= MOST_UNITS_OF_A_LOOP) &&
           (uint64_t)list->high - (uint64_t)list->low <= UINT32_MAX;
}

static uint32_t *add_units(uint32_t *next, rx_vector vector, uint64_t shift, uint64_t unit)
{
    for (; vector.count--; shift += (uint64_t)vector.stride) {
        for (uint64_t done = 0; done < vector.block; done += unit)
            *next++ = (uint32_t)(vector.start + shift + done);
    }
    return next;
}

rx_offsets *rx_offsets_of(const rx_compiled *list)
{
    uint64_t unit = UINT64_C(1) << __builtin_ctzl(list->blocks | LARGEST_UNIT);
    rx_offsets *self =
        suits(list, unit) ? malloc(sizeof *self + list->bytes / unit * sizeof *self->at) : NULL;
    if (!self)
        return NULL;
    self->unit = (uint32_t)unit;
    uint32_t *next = self->at;
    const rx_node *first = list->layout.nodes, *end = first + list->layout.length;
    rx_vector loop = first->body ? first++->vector : (rx_vector){.count = 1};
    for (uint64_t shift = -(uint64_t)list->low; loop.count--; shift += (uint64_t)loop.stride) {
        for (const rx_node *node = first; node != end; node++)
            next = add_units(next, node->vector, shift, unit);
    }
    return self;
}

/* With no offsets, the units follow each other from the base. */
typedef struct {
    uint64_t base;
    const uint32_t *at;
} side;

RX_INLINE side side_of(rx_span span)
{
    if (!span.layout)
        return (side){span.address, NULL};
    const rx_compiled *list = span.layout->compiled;
    return (side){span.address + (uint64_t)list->low,
                  list->offsets->at + (span.skip >> __builtin_ctz(list->offsets->unit))};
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
    RX_ASSERT(unit <= LARGEST_UNIT && !(unit & (unit - 1)));
    if (unit == 1)
        move_of_unit(to, from, count, 1);
    else if (unit == 2)
        move_of_unit(to, from, count, 2);
    else if (unit == 4)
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
        part = rx_min(count - done, STAGE_BYTES >> __builtin_ctzl(unit));
        side source = from.at ? (side){rx_address(stages[1]), NULL} : after(from, done, unit);
        if (from.at)
            move(source, after(from, done, unit), part, unit);
        if (!to.at) {
            kernel(rx_pointer(to.base + done * unit), rx_pointer(source.base), part * unit, 1, 0,
                   0);
            continue;
        }
        move(target, after(to, done, unit), part, unit);
        kernel(stages[0], rx_pointer(source.base), part * unit, 1, 0, 0);
        move(after(to, done, unit), target, part, unit);
    }
}

/* 0 for a contiguous side, and NO_UNIT for one that has no offsets to go by. */
RX_INLINE uint32_t unit_of(rx_span span)
{
    if (!span.layout)
        return 0;
    const rx_offsets *offsets = span.layout->compiled ? span.layout->compiled->offsets : NULL;
    return offsets && !(span.skip & (offsets->unit - 1)) ? offsets->unit : NO_UNIT;
}

bool rx_offsets_combine(rx_kernel *kernel, const rx_span *written, const rx_span *read,
                        uint64_t bytes)
{
    rx_span to = {written->address, written->layout, written->skip};
    rx_span from = {read->address, read->layout, read->skip};
    uint32_t unit = unit_of(to) | unit_of(from);
    if (!unit || unit & (unit - 1) || bytes & (unit - 1))
        return false;
    size_t count = bytes >> __builtin_ctz(unit);
    if (kernel)
        reduce(kernel, side_of(to), side_of(from), count, unit);
    else
        move(side_of(to), side_of(from), count, unit);
    return true;
}
