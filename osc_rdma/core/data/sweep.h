/* Runs a copy or a reduction over the next bytes of a layout, many pieces at a time.
 *
 * A cursor gives one vector for each step, which costs more than moving a small piece. A sweep
 * takes whole lists of vectors, and whole loops, in one step. It is inlined into each caller, so
 * that the direction and the choice between copying and reducing are constants.
 *
 * The pieces of a loop are not visited in their order, so those that are written must not overlap,
 * as MPI demands. */
#ifndef RX_CORE_DATA_SWEEP_H
#define RX_CORE_DATA_SWEEP_H

#include "core/data/copy.h"
#include "core/data/kernel.h"

enum {
    /* A loop is run one vector of its body after the other, for so many repeats at a time as stay
     * in the first-level cache. */
    RX_SWEEP_BYTES = 8192,
    RX_SWEEP_REPEATS = 128,
    RX_SWEEP_FEW_BLOCKS = 3 /* are not worth a call */
};

typedef struct {
    rx_kernel *kernel; /* NULL to copy */
    bool writes;       /* the layout is the side that is written */
    /* The other side is packed from `other` on. If it is mirrored, it has the same layout, at a
     * distance of `other`. */
    bool mirrored;
    uint64_t other;
} rx_sweep;

/* `packed` and its stride say where the vector's blocks lie on a packed side. */
RX_INLINE void rx_sweep_vector(const rx_sweep *how, rx_vector own, uint64_t packed,
                               uint64_t packed_stride)
{
    rx_vector other = own;
    other.start = how->mirrored ? own.start + how->other : packed;
    other.stride = how->mirrored ? own.stride : (int64_t)packed_stride;
    rx_vector to = how->writes ? own : other, from = how->writes ? other : own;
    if (how->kernel) {
        how->kernel(rx_pointer(to.start), rx_pointer(from.start), own.block, own.count, to.stride,
                    from.stride);
    } else if (own.count <= RX_SWEEP_FEW_BLOCKS) {
        for (; own.count; own.count--) {
            rx_copy_piece(rx_pointer(to.start), rx_pointer(from.start), own.block);
            to.start += (uint64_t)to.stride;
            from.start += (uint64_t)from.stride;
        }
    } else {
        rx_copy_strided(to.start, to.stride, from.start, from.stride, own.block, own.count);
    }
}

/* One vector of a loop's body, in each of `repeats` repeats. The longer dimension goes inside. */
RX_INLINE void rx_sweep_repeats(const rx_sweep *how, rx_vector inner, rx_vector loop,
                                uint64_t repeats, uint64_t packed)
{
    bool across = inner.count < repeats;
    rx_vector run = across ? (rx_vector){inner.start, loop.stride, inner.block, repeats} : inner;
    for (uint64_t left = across ? inner.count : repeats; left; left--) {
        rx_sweep_vector(how, run, packed, across ? loop.block : inner.block);
        run.start += (uint64_t)(across ? inner.stride : loop.stride);
        packed += across ? inner.block : loop.block;
    }
}

/* These two give how many bytes they have taken, which may be none. */
RX_INLINE uint64_t rx_sweep_loop(const rx_sweep *how, rx_cursor *cursor, uint64_t packed,
                                 uint64_t limit)
{
    uint64_t repeats = rx_cursor_repeats_ahead(cursor, limit);
    if (repeats < 2)
        return 0;
    const rx_node *loop = cursor->next - 1;
    uint64_t each = loop->vector.block;
    uint64_t most = rx_min(RX_SWEEP_BYTES / each + 1, RX_SWEEP_REPEATS);
    for (uint64_t done = 0; done < repeats; done += most) {
        uint64_t at = packed + done * each;
        for (const rx_node *node = loop + 1; node != cursor->end; node++) {
            rx_vector inner = node->vector;
            inner.start += cursor->shift + done * (uint64_t)loop->vector.stride;
            rx_sweep_repeats(how, inner, loop->vector, rx_min(most, repeats - done), at);
            at += inner.block * inner.count;
        }
    }
    rx_cursor_pass_repeats(cursor, repeats);
    return repeats * each;
}

RX_INLINE uint64_t rx_sweep_list(const rx_sweep *how, rx_cursor *cursor, uint64_t packed,
                                 uint64_t limit)
{
    const rx_node *node = cursor->next, *end = cursor->end;
    uint64_t taken = 0, shift = cursor->shift;
    do {
        rx_vector vector = node->vector;
        if (vector.block * vector.count > limit - taken)
            break;
        vector.start += shift;
        rx_sweep_vector(how, vector, packed + taken, vector.block);
        taken += vector.block * vector.count;
    } while (++node != end && taken < limit && !node->body);
    cursor->next = node;
    return taken;
}

RX_INLINE void rx_sweep_run(rx_sweep how, rx_cursor *cursor, uint64_t bytes)
{
    for (uint64_t packed = how.other, taken; bytes; packed += taken, bytes -= taken) {
        taken = 0;
        if (!cursor->rest.count) {
            rx_cursor_find_vector(cursor);
            taken = rx_sweep_loop(&how, cursor, packed, bytes);
            taken = taken ? taken : rx_sweep_list(&how, cursor, packed, bytes);
        }
        if (!taken) {
            rx_vector part = rx_cursor_take(cursor, bytes);
            rx_sweep_vector(&how, part, packed, part.block);
            taken = part.block * part.count;
        }
    }
}

#endif
