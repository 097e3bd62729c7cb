#include "trial.h"

#include <stdlib.h>
#include <string.h>

#include "check.h"
#include "reference.h"

static rx_op draw_meaning(size_t most_bytes)
{
    rx_op op = {.code = one_in(2) ? RX_PUT : RX_GET};
    bool atomic = !one_in(4);
    op.code = atomic ? (rx_code)random_between(RX_NO_OP, RX_CODE_COUNT - 1) : op.code;
    while (atomic && !reference_defines(op.code, op.type))
        op.type = (rx_type)random_below(RX_TYPE_COUNT);
    op.fetches = op.code == RX_GET || op.code == RX_NO_OP || op.code == RX_CAS;
    op.fetches |= atomic && one_in(2);

    size_t size = reference_size(op.type);
    bool single = op.code == RX_CAS || one_in(5);
    op.bytes = size * (single ? 1 : random_between(1, most_bytes / size));
    return op;
}

static void fill(shape *side, rx_type type)
{
    unsigned char *elements = zeroed(side->bytes);
    random_elements(type, elements, side->bytes);
    shape_scatter(side, side->memory, elements);
    free(elements);
}

static void draw_sides(trial *self)
{
    rx_op *op = &self->op;
    grain element = {reference_size(op->type), one_in(2) ? reference_cut(op->type) : 0};
    bool cas = op->code == RX_CAS;
    self->target = cas ? shape_flat(op->bytes) : shape_any(op->bytes, element);
    self->source = cas ? shape_flat(2 * op->bytes) : shape_any(op->bytes, element);
    self->sink = cas ? shape_flat(op->bytes) : shape_any(op->bytes, element);
    fill(self->target, op->type);
    fill(self->source, op->type);
    if (cas && one_in(2))
        memcpy(rx_pointer(self->source->span.address + op->bytes),
               rx_pointer(self->target->span.address), op->bytes);

    op->target = self->target->span;
    if (op->code != RX_GET && op->code != RX_NO_OP)
        op->source = self->source->span;
    if (op->fetches)
        op->sink = self->sink->span;
    op->low = UINT64_MAX;
    for (size_t i = 0; i < op->bytes; i++) {
        uint64_t address = rx_address(self->target->memory + shape_place(self->target, i));
        op->low = rx_min(op->low, address);
        op->high = rx_max(op->high, address + 1);
    }
}

static void predict(trial *self)
{
    const rx_op *op = &self->op;
    unsigned char *target = shape_gather(self->target, self->target->memory);
    unsigned char *source = shape_gather(self->source, self->source->memory);
    self->wanted_target = duplicate(self->target->memory, self->target->size);
    self->wanted_source = duplicate(self->source->memory, self->source->size);
    self->wanted_sink = duplicate(self->sink->memory, self->sink->size);
    if (op->fetches)
        shape_scatter(self->sink, self->wanted_sink, target);

    bool swaps = op->code == RX_CAS && memcmp(target, source + op->bytes, op->bytes) == 0;
    if (op->code == RX_PUT || op->code == RX_REPLACE || swaps)
        memcpy(target, source, op->bytes);
    for (size_t at = 0; op->code > RX_CAS && at < op->bytes; at += reference_size(op->type))
        reference_reduce(op->code, op->type, target + at, source + at);
    shape_scatter(self->target, self->wanted_target, target);
    free(target);
    free(source);
}

trial *trial_new(size_t most_bytes)
{
    trial *self = zeroed(sizeof *self);
    self->op = draw_meaning(most_bytes);
    draw_sides(self);
    predict(self);
    return self;
}

void trial_rebase(trial *self, uint64_t base)
{
    self->op.target.address -= base;
    self->op.low -= base;
    self->op.high -= base;
}

void trial_finish(trial *self)
{
    const rx_op *op = &self->op;
    note("code %d on %zu bytes of type %d, fetches %d, layouts %d %d %d", op->code,
         (size_t)op->bytes, op->type, op->fetches, !!op->target.layout, !!op->source.layout,
         !!op->sink.layout);
    unsigned char *elements = shape_gather(self->target, self->target->memory);
    clear_padding(op->type, elements, op->bytes);
    shape_scatter(self->target, self->target->memory, elements);
    free(elements);

    CHECK_BYTES(self->target->memory, self->wanted_target, self->target->size);
    CHECK_BYTES(self->source->memory, self->wanted_source, self->source->size);
    CHECK_BYTES(self->sink->memory, self->wanted_sink, self->sink->size);
    shape_free(self->target);
    shape_free(self->source);
    shape_free(self->sink);
    free(self->wanted_target);
    free(self->wanted_source);
    free(self->wanted_sink);
    free(self);
}
