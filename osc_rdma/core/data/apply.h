/* Carries out an operation on memory that this process can load and store.
 *
 * In the CPU's atomicity domain an element is guarded by the stripe that its first byte's window
 * offset falls in. Mapped ranks, single-copy ranks and the message handler all take the same
 * stripes, in ascending order, and never call progress while they hold one. */
#ifndef RX_CORE_DATA_APPLY_H
#define RX_CORE_DATA_APPLY_H

#include "core/data/combine.h"
#include "core/op.h"

enum {
    RX_STRIPE_COUNT = 16,
    RX_STRIPE_BYTES = 16384
};

typedef struct {
    struct {
        _Alignas(RX_CACHE_LINE) rx_mutex mutex;
    } stripe[RX_STRIPE_COUNT];
} rx_stripes;

RX_INLINE rx_mutex *rx_stripe_of(rx_stripes *stripes, uint64_t offset)
{
    return &stripes->stripe[offset / RX_STRIPE_BYTES % RX_STRIPE_COUNT].mutex;
}

/* Takes every stripe of the offsets from `low` up to `high`, and returns the set to give back. */
uint32_t rx_stripes_enter(rx_stripes *stripes, uint64_t low, uint64_t high);
void rx_stripes_leave(rx_stripes *stripes, uint32_t held);

void rx_apply_any_element(rx_code code, rx_type type, void *target, const void *source, void *sink);

/* The commonest atomic operations on 4 and 8 bytes, which are not worth a call. */
RX_INLINE bool rx_is_word_operation(rx_code code, rx_type type)
{
    const uint64_t types = 1U << RX_INT32 | 1U << RX_UINT32 | 1U << RX_FLOAT | 1U << RX_INT64 |
                           1U << RX_UINT64 | 1U << RX_DOUBLE;
    return (!rx_code_computes(code) || code == RX_SUM) && types >> type & 1;
}

/* The size of a type that rx_is_word_operation accepts. */
RX_INLINE uint32_t rx_word_size(rx_type type)
{
    const uint32_t narrow = 1U << RX_INT32 | 1U << RX_UINT32 | 1U << RX_FLOAT;
    return narrow >> type & 1 ? sizeof(uint32_t) : sizeof(uint64_t);
}

/* Inlined with a constant size. */
RX_INLINE void rx_apply_sized_word(rx_code code, rx_type type, size_t size, void *target,
                                   const void *source, void *sink)
{
    union {
        uint64_t wide;
        uint32_t narrow;
        double real;
        float single;
    } old, operand;
    bool wide = size == sizeof(uint64_t);
    memcpy(&old, target, size);
    if (code != RX_NO_OP) {
        memcpy(&operand, source, size);
        if (code == RX_SUM && wide && type == RX_DOUBLE)
            operand.real = old.real + operand.real;
        else if (code == RX_SUM && wide)
            operand.wide += old.wide;
        else if (code == RX_SUM && type == RX_FLOAT)
            operand.single = old.single + operand.single;
        else if (code == RX_SUM)
            operand.narrow += old.narrow;
        if (code != RX_CAS || !memcmp(&old, (const char *)source + size, size))
            memcpy(target, &operand, size);
    }
    if (sink)
        memcpy(sink, &old, size);
}

RX_INLINE void rx_apply_word(rx_code code, rx_type type, void *target, const void *source,
                             void *sink)
{
    if (rx_word_size(type) == sizeof(uint64_t))
        rx_apply_sized_word(code, type, sizeof(uint64_t), target, source, sink);
    else
        rx_apply_sized_word(code, type, sizeof(uint32_t), target, source, sink);
}

/* An atomic operation on one packed element, with no lock. `sink` may be NULL, or the same as
 * `source`. */
RX_INLINE void rx_apply_element(rx_code code, rx_type type, void *target, const void *source,
                                void *sink)
{
    if (rx_is_word_operation(code, type))
        rx_apply_word(code, type, target, source, sink);
    else
        rx_apply_any_element(code, type, target, source, sink);
}

/* The same under the stripe of the element's offset, unless `stripes` is NULL. */
RX_INLINE void rx_apply_guarded(rx_stripes *stripes, uint64_t offset, rx_code code, rx_type type,
                                void *target, const void *source, void *sink)
{
    if (stripes)
        rx_spin_enter(rx_stripe_of(stripes, offset));
    rx_apply_element(code, type, target, source, sink);
    if (stripes)
        rx_spin_leave(rx_stripe_of(stripes, offset));
}

/* An operation on several packed elements, with no lock. `sink` may be NULL. */
RX_INLINE void rx_apply_elements(rx_code code, rx_type type, void *target, const void *source,
                                 void *sink, uint64_t bytes)
{
    if (sink)
        rx_copy_flat(sink, target, bytes);
    if (rx_code_computes(code))
        rx_kernels[type][code](target, source, bytes, 1, 0, 0);
    else if (code == RX_REPLACE)
        rx_copy_flat(target, source, bytes);
}

/* The same, one stripe at a time. `sink` may be NULL. */
void rx_reduce_flat(rx_stripes *stripes, uint64_t offset, rx_code code, rx_type type, void *target,
                    const void *source, void *sink, uint64_t bytes);

/* As rx_apply, for an operation that is flat. */
RX_INLINE void rx_apply_flat(const rx_op *op, uint64_t base, rx_stripes *stripes)
{
    uint64_t offset = op->target.address;
    void *target = rx_pointer(base + offset), *source = rx_pointer(op->source.address);
    void *sink = op->fetches ? rx_pointer(op->sink.address) : NULL;
    if (op->code == RX_PUT) {
        rx_copy_flat(target, source, op->bytes);
    } else if (op->fetches && op->code == RX_GET) {
        rx_copy_flat(rx_pointer(op->sink.address), target, op->bytes);
    } else if (op->bytes == rx_type_size[op->type]) {
        rx_apply_guarded(stripes, offset, op->code, op->type, target, source, sink);
    } else if (stripes && offset % RX_STRIPE_BYTES + op->bytes > RX_STRIPE_BYTES) {
        rx_reduce_flat(stripes, offset, op->code, op->type, target, source, sink, op->bytes);
    } else {
        if (stripes)
            rx_spin_enter(rx_stripe_of(stripes, offset));
        rx_apply_elements(op->code, op->type, target, source, sink, op->bytes);
        if (stripes)
            rx_spin_leave(rx_stripe_of(stripes, offset));
    }
}

/* The next `bytes` of an operation, with no lock. */
void rx_apply_chunk(const rx_op *op, rx_walk *walk, uint64_t bytes);

/* A whole operation on the window at `base`. `stripes` is NULL when the caller excludes all other
 * updates by itself. */
void rx_apply(const rx_op *op, uint64_t base, rx_stripes *stripes);

#endif
