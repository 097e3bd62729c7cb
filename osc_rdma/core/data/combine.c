#include "core/data/combine.h"

#include "core/data/offsets.h"
#include "core/data/sweep.h"

/* Between two layouts, shorter runs than this go through a buffer: two sweeps then cost less than
 * matching the pieces one by one. */
enum {
    SHORT_RUN = 512,
    STAGE_BYTES = 4096 /* a multiple of every element that is no pair */
};

void rx_pack(void *packed, rx_cursor *from, uint64_t bytes)
{
    rx_sweep_run((rx_sweep){.other = rx_address(packed)}, from, bytes);
}

void rx_unpack(rx_cursor *to, const void *packed, uint64_t bytes)
{
    rx_sweep_run((rx_sweep){.writes = true, .other = rx_address(packed)}, to, bytes);
}

static void combine_packed(rx_kernel *kernel, rx_cursor *to, const void *packed, uint64_t bytes)
{
    if (kernel)
        rx_sweep_run((rx_sweep){kernel, .writes = true, .other = rx_address(packed)}, to, bytes);
    else
        rx_unpack(to, packed, bytes);
}

/* Returns how many bytes it has dealt with. */
static uint64_t combine_some(rx_kernel *kernel, rx_cursor *to, rx_cursor *from, uint64_t bytes)
{
    rx_vector target = rx_cursor_peek(to, bytes), source = rx_cursor_peek(from, bytes);
    rx_vector_match(&target, &source);
    uint64_t run = target.block * target.count;
    if (run < SHORT_RUN && run < bytes) {
        unsigned char stage[STAGE_BYTES];
        run = rx_min(bytes, sizeof stage);
        rx_pack(stage, from, run);
        combine_packed(kernel, to, stage, run);
        return run;
    }
    rx_sweep_vector(&(rx_sweep){kernel, .writes = true}, target, source.start,
                    (uint64_t)source.stride);
    rx_cursor_advance(to, run);
    rx_cursor_advance(from, run);
    return run;
}

static void *take_flat(rx_cursor *flat, uint64_t bytes)
{
    return rx_pointer(rx_cursor_take(flat, bytes).start);
}

void rx_combine(rx_kernel *kernel, rx_cursor *to, rx_cursor *from, uint64_t bytes)
{
    if (rx_cursor_is_flat(from))
        combine_packed(kernel, to, take_flat(from, bytes), bytes);
    else if (rx_cursor_is_flat(to) && !kernel)
        rx_pack(take_flat(to, bytes), from, bytes);
    else
        while (bytes)
            bytes -= combine_some(kernel, to, from, bytes);
}

/* `spread` has the layout. The other side is contiguous, or has the same. */
RX_NOINLINE static void sweep(rx_kernel *kernel, const rx_span *spread, const rx_span *other,
                              bool writes, uint64_t bytes)
{
    rx_cursor cursor;
    rx_cursor_open(&cursor, (rx_span){spread->address, spread->layout, spread->skip});
    uint64_t distance = other->address - spread->address;
    if (other->layout && kernel)
        rx_sweep_run((rx_sweep){kernel, true, true, distance}, &cursor, bytes);
    else if (other->layout)
        rx_sweep_run((rx_sweep){NULL, true, true, distance}, &cursor, bytes);
    else if (writes)
        combine_packed(kernel, &cursor, rx_pointer(other->address), bytes);
    else if (kernel)
        rx_sweep_run((rx_sweep){kernel, .other = other->address}, &cursor, bytes);
    else
        rx_pack(rx_pointer(other->address), &cursor, bytes);
}

RX_NOINLINE static void walk_both(rx_kernel *kernel, const rx_span *to, const rx_span *from,
                                  uint64_t bytes)
{
    rx_cursor written, read;
    rx_cursor_open(&written, *to);
    rx_cursor_open(&read, *from);
    rx_combine(kernel, &written, &read, bytes);
}

/* Gives the vector that is all of a side's `bytes`, or NULL. */
RX_INLINE const rx_vector *only_vector(const rx_span *side, uint64_t bytes)
{
    const rx_vector *vector = &side->layout->nodes->vector;
    return side->layout->length == 1 && vector->block * vector->count == bytes ? vector : NULL;
}

void rx_combine_spans(rx_kernel *kernel, const rx_span *to, const rx_span *from, uint64_t bytes)
{
    const rx_span *spread = to->layout ? to : from, *other = to->layout ? from : to;
    bool one_walk = spread->layout &&
                    (!other->layout || (other->layout == spread->layout && to->skip == from->skip));
    const rx_vector *only = one_walk ? only_vector(spread, bytes) : NULL;
    if (only) {
        uint64_t written = to->address + (to->layout ? only->start : 0);
        uint64_t read = from->address + (from->layout ? only->start : 0);
        int64_t to_stride = to->layout ? only->stride : (int64_t)only->block;
        int64_t from_stride = from->layout ? only->stride : (int64_t)only->block;
        if (kernel)
            kernel(rx_pointer(written), rx_pointer(read), only->block, only->count, to_stride,
                   from_stride);
        else
            rx_copy_strided(written, to_stride, read, from_stride, only->block, only->count);
    } else if (spread->layout && spread->layout->compiled &&
               rx_offsets_combine(kernel, to, from, bytes)) {
        return;
    } else if (one_walk) {
        sweep(kernel, spread, other, spread == to, bytes);
    } else {
        walk_both(kernel, to, from, bytes);
    }
}
