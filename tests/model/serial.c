/* The serial model: applies a round's operations one by one, and compares with what happened. */
#include "model.h"

#include <stdlib.h>

enum {
    GUARD = 24
};

enum direction {
    GATHER,
    SCATTER
};

static struct area *area_of(const struct execution *x, const struct op *op)
{
    return &x->round->areas[op->area];
}

/* Between a layout's first `count` elements and a packed row of them. */
static void walk(const struct layout *layout, unsigned char *zero, unsigned char *packed,
                 size_t count, enum direction direction, enum reduction reduction)
{
    struct cells row = {packed, layout->basic->extent};
    for (const struct run *run = layout->runs; count > 0; run++) {
        size_t taken = run->count < count ? run->count : count;
        struct cells laid = {zero + run->offset, layout->pitch};
        if (direction == GATHER)
            cells_reduce(row, laid, taken, layout->basic, reduction);
        else
            cells_reduce(laid, row, taken, layout->basic, reduction);
        row.at += taken * row.pitch;
        count -= taken;
    }
}

/* Random bytes everywhere but in the elements, with guards before and after. */
static void make_buffer(struct buffer *b, struct layout *layout, const struct op *op,
                        unsigned char *packed)
{
    struct random r = {mix(op->style, layout->seed + (layout == &op->source))};
    layout_map(layout);
    size_t before = GUARD + (chance(&r, 75) ? 8 : below(&r, 16));
    b->size = before + (size_t)(layout->high - layout->low) + GUARD;
    b->zero = (ptrdiff_t)before - layout->low;
    b->memory = test_alloc(b->size);
    b->expected = test_alloc(b->size);
    draw_bytes(&r, b->expected, b->size);
    memcpy(b->memory, b->expected, b->size);
    walk(layout, b->expected + b->zero, packed, op->count, SCATTER, REPLACE);
    if (layout == &op->source)
        memcpy(b->memory, b->expected, b->size);
}

/* A sum, so that it does not matter which call fetched which value of an element. */
static uint64_t hash_results(const struct op *op, const unsigned char *packed)
{
    size_t extent = op->target.basic->extent;
    uint64_t sum = 0;
    for (size_t i = 0; i < op->count; i++) {
        uint64_t hash = op->values + i;
        for (size_t byte = 0; byte < extent; byte++)
            hash = hash * 0x100000001b3U + packed[i * extent + byte];
        sum += mix(hash, i);
    }
    return sum;
}

static void draw_operands(const struct op *op, unsigned char *packed)
{
    const struct basic *basic = op->target.basic;
    struct random r = {op->values};
    if (op->call != INCREMENT) {
        cells_fill((struct cells){packed, basic->extent}, op->count, basic, op->reduction, &r);
        return;
    }
    for (size_t i = 0; i < op->count; i++)
        packed[i * basic->extent] = 1;
}

/* Racing swaps all compare with what the first of them saw. */
static bool swap_hits(struct area *area, struct op *op, const unsigned char *old)
{
    size_t size = area->basic->value_size;
    if (!area->has_compare) {
        memcpy(area->compare, old, size);
        area->compare[size - 1] ^= op->compare_misses;
        area->has_compare = area->outcome == ANY_ORDER;
    }
    memcpy(op->compare, area->compare, size);
    return memcmp(op->compare, old, size) == 0;
}

static void apply(struct execution *x, struct op *op)
{
    struct area *area = area_of(x, op);
    bool is_ours = op->origin == x->window->rank, races = area->outcome == ANY_ORDER;
    unsigned char *zero = x->model[area->target] + area->start + op->into_area - op->target.low;
    size_t bytes = op->count * area->basic->extent;

    bool fetches = op_fetches(op) && (is_ours || races || op->call == COMPARE_AND_SWAP);
    unsigned char *old = fetches ? test_alloc(bytes) : NULL;
    if (fetches)
        walk(&op->target, zero, old, op->count, GATHER, REPLACE);
    if (fetches && is_ours)
        make_buffer(&op->result_buffer, &op->result, op, old);
    if (fetches && races)
        x->raced_in_model += hash_results(op, old);

    if (op_sends(op)) {
        unsigned char *operands = test_alloc(bytes);
        draw_operands(op, operands);
        if (op->call != COMPARE_AND_SWAP || (fetches && swap_hits(area, op, old)))
            walk(&op->target, zero, operands, op->count, SCATTER, op->reduction);
        if (is_ours)
            make_buffer(&op->source_buffer, &op->source, op, operands);
        free(operands);
    }
    free(old);
}

static size_t cells_in(const struct area *area)
{
    size_t span = basic_span(area->basic);
    return area->size < span ? 0 : (area->size - span) / area->pitch + 1;
}

static void preset(struct execution *x, const struct area *area)
{
    struct random r = {area->preset};
    struct cells modelled = {x->model[area->target] + area->start, area->pitch};
    cells_fill(modelled, cells_in(area), area->basic, LOR, &r);
    if (area->target == x->window->rank && area->size > 0)
        cells_reduce((struct cells){x->memory + area->start, area->pitch}, modelled, cells_in(area),
                     area->basic, REPLACE);
}

/* Runs the whole round in the model, and leaves this rank's buffers ready for its calls. */
void serial_prepare(struct execution *x)
{
    struct round *round = x->round;
    for (size_t i = 0; i < round->area_count; i++)
        if (round->areas[i].preset)
            preset(x, &round->areas[i]);
    for (size_t i = 0; i < round->op_count; i++)
        apply(x, &round->ops[i]);
}

static size_t first_difference(const unsigned char *got, const unsigned char *want, size_t size,
                               size_t *differing)
{
    size_t first = size;
    *differing = 0;
    if (size == 0 || memcmp(got, want, size) == 0)
        return size;
    for (size_t i = size; i-- > 0;)
        if (got[i] != want[i]) {
            first = i;
            ++*differing;
        }
    return first;
}

static void check_buffer(const struct execution *x, const struct op *op, const struct buffer *b)
{
    size_t differing, at = first_difference(b->memory, b->expected, b->size, &differing);
    if (differing == 0)
        return;
    report_op(x, op);
    fail("%zu bytes of the %s buffer are wrong; at displacement %td there is %#x, not %#x",
         differing, b == &op->source_buffer ? "origin" : "result", (ptrdiff_t)at - b->zero,
         b->memory[at], b->expected[at]);
}

/* The values that a racing call fetched are not its own to predict. Its gaps still are. */
static void accept_raced(struct execution *x, struct op *op)
{
    struct buffer *b = &op->result_buffer;
    unsigned char *packed = test_alloc(op->count * op->target.basic->extent);
    walk(&op->result, b->memory + b->zero, packed, op->count, GATHER, REPLACE);
    walk(&op->result, b->expected + b->zero, packed, op->count, SCATTER, REPLACE);
    if (area_of(x, op)->outcome == ANY_ORDER)
        x->raced_here += hash_results(op, packed);
    free(packed);
}

static void scrub_result(struct op *op)
{
    size_t left = op->count;
    for (const struct run *run = op->result.runs; left > 0; run++) {
        size_t taken = run->count < left ? run->count : left;
        unsigned char *at = op->result_buffer.memory + op->result_buffer.zero + run->offset;
        cells_scrub((struct cells){at, op->result.pitch}, taken, op->result.basic);
        left -= taken;
    }
}

/* For an operation that is complete locally. Its origin buffer is spoilt at once, so a late read
 * shows at the target; its result buffer is kept, so a late write shows in serial_finish. */
void serial_check_op(struct execution *x, struct op *op)
{
    if (op_sends(op)) {
        check_buffer(x, op, &op->source_buffer);
        memset(op->source_buffer.memory, 0xa5, op->source_buffer.size);
    }
    if (!op_fetches(op))
        return;
    scrub_result(op);
    if (area_of(x, op)->outcome != EXACT)
        accept_raced(x, op);
    check_buffer(x, op, &op->result_buffer);
}

void serial_finish(struct execution *x)
{
    for (struct op *op = x->round->ops; op < x->round->ops + x->round->op_count; op++) {
        check_buffer(x, op, &op->result_buffer);
        free(op->source_buffer.memory);
        free(op->source_buffer.expected);
        free(op->result_buffer.memory);
        free(op->result_buffer.expected);
    }
}

static void report_near(const struct execution *x, size_t offset)
{
    for (const struct op *op = x->round->ops; op < x->round->ops + x->round->op_count; op++) {
        const struct area *area = area_of(x, op);
        if (area->target == x->window->rank && offset + 8 >= area->start &&
            offset < area->start + area->size + 8)
            report_op(x, op);
    }
}

void serial_check_area(struct execution *x, const struct area *area)
{
    unsigned char *memory = x->memory + area->start;
    cells_scrub((struct cells){memory, area->pitch}, cells_in(area), area->basic);
    size_t differing,
        at = first_difference(memory, x->model[area->target] + area->start, area->size, &differing);
    if (differing == 0)
        return;
    report_near(x, area->start + at);
    fail("%zu bytes from offset %zu on are wrong, though their operations have been notified",
         differing, area->start + at);
}

void serial_check_window(struct execution *x)
{
    int rank = x->window->rank;
    for (size_t i = 0; i < x->round->area_count; i++) {
        const struct area *area = &x->round->areas[i];
        if (area->target == rank && area->size > 0)
            cells_scrub((struct cells){x->memory + area->start, area->pitch}, cells_in(area),
                        area->basic);
    }
    size_t size = x->program->sizes[rank], differing;
    size_t at = first_difference(x->memory, x->model[rank], size, &differing);
    if (differing == 0)
        return;
    report_near(x, at);
    fail("%zu of the %zu bytes of window rank %d are wrong; at offset %zu there is %#x, not %#x",
         differing, size, rank, at, x->memory[at], x->model[rank][at]);
}
