#include "core/combine.h"

#include "core/offsets.h"
#include "core/sweep.h"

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

void rx_pack_marked(void *packed, rx_span from, uint64_t bytes)
{
    if (rx_offsets_combine(NULL, (rx_span){rx_address(packed), NULL, 0}, from, bytes))
        return;
    rx_cursor cursor;
    rx_cursor_open(&cursor, from);
    rx_pack(packed, &cursor, bytes);
}

void rx_unpack_marked(rx_span to, const void *packed, uint64_t bytes)
{
    if (rx_offsets_combine(NULL, to, (rx_span){rx_address(packed), NULL, 0}, bytes))
        return;
    rx_cursor cursor;
    rx_cursor_open(&cursor, to);
    rx_unpack(&cursor, packed, bytes);
}

static void combine_packed(rx_kernel *kernel, rx_cursor *to, const void *packed, uint64_t bytes)
{
    if (kernel)
        rx_sweep_run((rx_sweep){kernel, .writes = true, .other = rx_address(packed)}, to, bytes);
    else
        rx_unpack(to, packed, bytes);
}

void rx_combine_alike(rx_kernel *kernel, rx_cursor *to, uint64_t distance, uint64_t bytes)
{
    if (kernel)
        rx_sweep_run((rx_sweep){kernel, true, true, distance}, to, bytes);
    else
        rx_sweep_run((rx_sweep){NULL, true, true, distance}, to, bytes);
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
