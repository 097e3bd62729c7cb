#include "core/apply.h"

#include "core/offsets.h"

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
    size_t size = rx_type_size[type];
    unsigned char old[RX_LARGEST_ELEMENT];
    if (sink || code == RX_CAS)
        rx_copy_flat(old, target, size);
    if (code > RX_CAS)
        rx_kernels[type][code](target, source, size, 1, 0, 0);
    else if (code == RX_REPLACE || (code == RX_CAS && !memcmp(old, (char *)source + size, size)))
        rx_copy_flat(target, source, size);
    if (sink)
        rx_copy_flat(sink, old, size);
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

static void apply_by_stripe(const rx_op *op, rx_walk *walk, rx_stripes *stripes)
{
    for (uint64_t offset = op->target.address; walk->left;) {
        uint64_t chunk = chunk_in_stripe(offset, walk->left, rx_type_size[op->type]);
        rx_mutex *stripe = rx_stripe_of(stripes, offset);
        rx_spin_enter(stripe);
        rx_apply_chunk(op, walk, chunk);
        rx_spin_leave(stripe);
        offset += chunk;
    }
}

void rx_reduce_flat(rx_stripes *stripes, uint64_t offset, rx_code code, rx_type type, void *target,
                    const void *source, void *sink, uint64_t bytes)
{
    rx_kernel *kernel = rx_kernels[type][code];
    for (uint64_t done = 0, chunk; done < bytes; done += chunk) {
        chunk = chunk_in_stripe(offset + done, bytes - done, rx_type_size[type]);
        rx_mutex *stripe = rx_stripe_of(stripes, offset + done);
        rx_spin_enter(stripe);
        if (sink)
            rx_copy_flat((char *)sink + done, (char *)target + done, chunk);
        if (kernel)
            kernel((char *)target + done, (const char *)source + done, chunk, 1, 0, 0);
        else if (code == RX_REPLACE)
            rx_copy_flat((char *)target + done, (const char *)source + done, chunk);
        rx_spin_leave(stripe);
    }
}

/* The commonest derived types: one vector in the target, copied from or to a contiguous buffer. */
static bool copy_one_vector(const rx_op *op, uint64_t base, rx_stripes *stripes)
{
    const rx_layout *layout = op->target.layout;
    if (!layout || layout->length != 1 || op->target.skip || op->source.layout || op->sink.layout ||
        op->code > RX_NO_OP)
        return false;
    rx_vector spread = layout->nodes[0].vector;
    if (spread.block * spread.count != op->bytes)
        return false;
    spread.start += base + op->target.address;
    rx_vector dense = {op->code == RX_PUT ? op->source.address : op->sink.address,
                       (int64_t)spread.block, spread.block, spread.count};
    uint32_t held =
        stripes && op->code == RX_NO_OP ? rx_stripes_enter(stripes, op->low, op->high) : 0;
    rx_copy_vector(op->code == RX_PUT ? &spread : &dense, op->code == RX_PUT ? &dense : &spread);
    rx_stripes_leave(stripes, held);
    return true;
}

/* Returns false unless both sides have one layout, so that one walk does for both. */
static bool combine_if_alike(rx_kernel *kernel, rx_span to, rx_span from, uint64_t bytes)
{
    if (!to.layout || to.layout != from.layout || to.skip != from.skip)
        return false;
    rx_cursor written;
    rx_cursor_open(&written, to);
    rx_combine_alike(kernel, &written, from.address - to.address, bytes);
    return true;
}

/* For an operation with a target and one other side, in the forms that need no cursor for each. */
static bool combine_two_sides(const rx_op *op, uint64_t base)
{
    bool reads = op->code == RX_GET || op->code == RX_NO_OP;
    if (op->fetches != reads || rx_type_is_pair(op->type))
        return false;
    rx_span target = op->target;
    target.address += base;
    rx_span to = reads ? op->sink : target, from = reads ? target : op->source;
    rx_kernel *kernel = rx_kernels[op->type][op->code];
    return rx_offsets_combine(kernel, to, from, op->bytes) ||
           combine_if_alike(kernel, to, from, op->bytes);
}

RX_NOINLINE static void apply_walking(const rx_op *op, uint64_t base, rx_stripes *stripes)
{
    rx_walk walk;
    bool guarded = stripes && rx_code_is_atomic(op->code);
    if (guarded && !op->target.layout) {
        rx_walk_open(&walk, op, base);
        apply_by_stripe(op, &walk, stripes);
        return;
    }
    uint32_t held = guarded ? rx_stripes_enter(stripes, op->low, op->high) : 0;
    if (!combine_two_sides(op, base)) {
        rx_walk_open(&walk, op, base);
        rx_apply_chunk(op, &walk, op->bytes);
    }
    rx_stripes_leave(stripes, held);
}

void rx_apply(const rx_op *op, uint64_t base, rx_stripes *stripes)
{
    if (rx_op_is_flat(op) ? !rx_apply_flat(op, base, stripes) : !copy_one_vector(op, base, stripes))
        apply_walking(op, base, stripes);
}
