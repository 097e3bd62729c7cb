#include "core/data/apply.h"

enum {
    STAGE_BYTES = 2048
};

uint32_t rx_stripes_enter(rx_stripes *stripes, uint64_t low, uint64_t high)
{
    uint64_t first = low / RX_STRIPE_BYTES, last = (high - 1) / RX_STRIPE_BYTES;
    uint32_t run = (1U << rx_min(last - first + 1, RX_STRIPE_COUNT)) - 1;
    run <<= first % RX_STRIPE_COUNT;
    uint32_t held = (run | run >> RX_STRIPE_COUNT) & ((1U << RX_STRIPE_COUNT) - 1);
    for (uint32_t left = held; left; left &= left - 1)
        rx_spin_enter(&stripes->stripe[__builtin_ctz(left)].mutex);
    return held;
}

void rx_stripes_leave(rx_stripes *stripes, uint32_t held)
{
    for (; held; held &= held - 1)
        rx_spin_leave(&stripes->stripe[__builtin_ctz(held)].mutex);
}

void rx_apply_any_element(rx_code code, rx_type type, void *target, const void *source, void *sink)
{
    size_t size = rx_min(rx_type_size[type], RX_LARGEST_ELEMENT);
    unsigned char old[RX_LARGEST_ELEMENT];
    if (sink || code == RX_CAS)
        rx_copy_piece(old, target, size);
    if (rx_code_computes(code))
        rx_kernels[type][code](target, source, size, 1, 0, 0);
    else if (code == RX_REPLACE || (code == RX_CAS && !memcmp(old, (char *)source + size, size)))
        rx_copy_piece(target, source, size);
    if (sink)
        rx_copy_piece(sink, old, size);
}

/* A pair's value and index may lie in different runs, so pairs are reduced packed. */
static void reduce_pairs(const rx_op *op, rx_walk *walk, uint64_t bytes)
{
    unsigned char target[STAGE_BYTES], source[STAGE_BYTES];
    rx_cursor reader;
    rx_cursor_copy(&reader, &walk->target);
    while (bytes) {
        uint64_t chunk = rx_min(bytes, STAGE_BYTES - STAGE_BYTES % rx_type_size[op->type]);
        rx_pack(target, &reader, chunk);
        rx_pack(source, &walk->source, chunk);
        rx_kernels[op->type][op->code](target, source, chunk, 1, 0, 0);
        rx_unpack(&walk->target, target, chunk);
        bytes -= chunk;
    }
}

void rx_apply_chunk(const rx_op *op, rx_walk *walk, uint64_t bytes)
{
    RX_ASSERT(bytes <= walk->left);
    walk->left -= bytes;
    if (op->code == RX_CAS) {
        rx_apply_element(RX_CAS, op->type, rx_pointer(rx_cursor_take(&walk->target, bytes).start),
                         rx_pointer(op->source.address), rx_pointer(op->sink.address));
        return;
    }
    if (op->code == RX_GET || op->code == RX_NO_OP) {
        rx_copy(&walk->sink, &walk->target, bytes);
        return;
    }
    if (op->fetches) {
        rx_cursor reader;
        rx_cursor_copy(&reader, &walk->target);
        rx_copy(&walk->sink, &reader, bytes);
    }
    if (op->code == RX_PUT || op->code == RX_REPLACE)
        rx_copy(&walk->target, &walk->source, bytes);
    else if (rx_type_is_pair(op->type))
        reduce_pairs(op, walk, bytes);
    else
        rx_combine(rx_kernels[op->type][op->code], &walk->target, &walk->source, bytes);
}

/* The bytes of the elements that start in the stripe of `offset`. Holding one stripe at a time lets
 * ranks in other parts of the window run in parallel. */
static uint64_t chunk_in_stripe(uint64_t offset, uint64_t left, uint32_t size)
{
    uint32_t chunk = RX_STRIPE_BYTES - offset % RX_STRIPE_BYTES;
    return chunk < left ? (uint64_t)((chunk + size - 1) / size) * size : left;
}

void rx_reduce_flat(rx_stripes *stripes, uint64_t offset, rx_code code, rx_type type, void *target,
                    const void *source, void *sink, uint64_t bytes)
{
    for (uint64_t done = 0, chunk; done < bytes; done += chunk) {
        chunk = chunk_in_stripe(offset + done, bytes - done, rx_type_size[type]);
        rx_mutex *stripe = rx_stripe_of(stripes, offset + done);
        rx_spin_enter(stripe);
        rx_apply_elements(code, type, (char *)target + done, rx_pointer(rx_address(source) + done),
                          sink ? (char *)sink + done : NULL, chunk);
        rx_spin_leave(stripe);
    }
}

RX_NOINLINE static void apply_walking(const rx_op *op, uint64_t base)
{
    rx_walk walk;
    rx_walk_open(&walk, op, base);
    rx_apply_chunk(op, &walk, op->bytes);
}

static void apply_spread(const rx_op *op, uint64_t base)
{
    const rx_span target = {base + op->target.address, op->target.layout, op->target.skip};
    if (op->fetches)
        rx_combine_spans(NULL, &op->sink, &target, op->bytes);
    if (rx_source_bytes(op->code, 1))
        rx_combine_spans(rx_kernels[op->type][op->code], &target, &op->source, op->bytes);
}

/* For a long accumulate into a contiguous target. Where the origin's layouts have marks, each part
 * starts afresh with no cursor, and can use their tables of offsets. */
RX_NOINLINE static void apply_by_stripe(const rx_op *op, uint64_t base, rx_stripes *stripes)
{
    bool walks = rx_type_is_pair(op->type) ||
                 (op->source.layout && !rx_span_is_marked(op->source)) ||
                 (op->sink.layout && !rx_span_is_marked(op->sink));
    rx_walk walk;
    rx_walk_open(&walk, op, base);
    rx_op part = *op;
    for (uint64_t left = op->bytes; left; rx_op_skip(&part, part.bytes)) {
        part.bytes = chunk_in_stripe(part.target.address, left, rx_type_size[op->type]);
        left -= part.bytes;
        rx_mutex *stripe = rx_stripe_of(stripes, part.target.address);
        rx_spin_enter(stripe);
        if (walks)
            rx_apply_chunk(op, &walk, part.bytes);
        else
            apply_spread(&part, base);
        rx_spin_leave(stripe);
    }
}

void rx_apply(const rx_op *op, uint64_t base, rx_stripes *stripes)
{
    if (rx_op_is_flat(op)) {
        rx_apply_flat(op, base, stripes);
        return;
    }
    bool guarded = stripes && rx_code_is_atomic(op->code);
    if (guarded && !op->target.layout && op->bytes > RX_STRIPE_BYTES) {
        apply_by_stripe(op, base, stripes);
        return;
    }
    uint32_t held = guarded ? rx_stripes_enter(stripes, op->low, op->high) : 0;
    if (rx_type_is_pair(op->type))
        apply_walking(op, base);
    else
        apply_spread(op, base);
    rx_stripes_leave(stripes, held);
}
