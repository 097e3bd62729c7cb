/* Draws a datatype of an exact number of elements, and works out its type map from the standard's
 * definitions, without asking MPI.
 *
 * A shape's elements lie within its bounds, so its copies never overlap. All displacements are
 * multiples of the pitch, so MPI never pads an extent. The same seed is drawn twice: by every
 * rank for the map, and by the origin, just before its call, for the MPI type. */
#include "model.h"

#include <stdlib.h>

enum {
    MAX_PIECES = 1500,
    SMALL_BYTES = 2048
};

struct shape {
    struct run *runs;
    size_t run_count;
    ptrdiff_t lb, ub;
    bool bounded; /* something has been placed in it */
    bool marked;  /* its bounds were set explicitly, here or further in */
    bool derived;
    MPI_Datatype type;
};

struct builder {
    struct random random;
    const struct basic *basic;
    ptrdiff_t pitch;
    bool with_types;
};

/* What is left to a shape: its elements, and how far it may still be broken up and nested. */
struct quota {
    size_t count, pieces;
    int depth;
};

static struct shape draw_shape(struct builder *b, struct quota q);

static ptrdiff_t extent(const struct shape *s)
{
    return s->ub - s->lb;
}

static void add_run(const struct builder *b, struct shape *s, ptrdiff_t offset, size_t count)
{
    struct run *last = s->run_count ? &s->runs[s->run_count - 1] : NULL;
    if (last && last->offset + (ptrdiff_t)last->count * b->pitch == offset) {
        last->count += count;
        return;
    }
    s->runs = grow(s->runs, s->run_count, sizeof *s->runs);
    s->runs[s->run_count++] = (struct run){offset, count};
}

/* Appends a block: `copies` of the part, one extent apart, the first displaced by `at`. */
static void place(const struct builder *b, struct shape *s, const struct shape *part, ptrdiff_t at,
                  size_t copies)
{
    if (copies == 0)
        return;
    ptrdiff_t lb = at + part->lb, ub = lb + (ptrdiff_t)copies * extent(part);
    s->lb = s->bounded && s->lb < lb ? s->lb : lb;
    s->ub = s->bounded && s->ub > ub ? s->ub : ub;
    s->bounded = s->derived = true;
    s->marked |= part->marked;
    if (part->run_count == 1 && (ptrdiff_t)part->runs->count * b->pitch == extent(part)) {
        add_run(b, s, at + part->runs->offset, copies * part->runs->count);
        return;
    }
    for (size_t i = 0; i < copies; i++, at += extent(part))
        for (size_t j = 0; j < part->run_count; j++)
            add_run(b, s, at + part->runs[j].offset, part->runs[j].count);
}

static void discard(const struct builder *b, struct shape *s)
{
    free(s->runs);
    if (b->with_types && s->derived)
        MPI_Type_free(&s->type);
}

static void resize(const struct builder *b, struct shape *s, ptrdiff_t lb, ptrdiff_t ub)
{
    MPI_Datatype old = s->type;
    if (b->with_types)
        MPI_Type_create_resized(old, lb, ub - lb, &s->type);
    if (b->with_types && s->derived)
        MPI_Type_free(&old);
    s->lb = lb;
    s->ub = ub;
    s->marked = s->derived = true;
}

static struct shape element(const struct builder *b)
{
    const struct basic *basic = b->basic;
    struct shape s = {.ub = b->pitch, .bounded = true, .type = basic->type};
    add_run(b, &s, 0, 1);
    s.derived = basic->family == RECORD;
    if (s.derived && b->with_types)
        MPI_Type_create_struct(2, (int[]){(int)basic->value_size, 1},
                               (MPI_Aint[]){0, (MPI_Aint)basic->index_at},
                               (MPI_Datatype[]){MPI_CHAR, MPI_INT}, &s.type);
    if (b->pitch != (ptrdiff_t)basic->extent)
        resize(b, &s, 0, b->pitch);
    return s;
}

static struct shape contiguous(const struct builder *b, struct shape part, size_t copies)
{
    struct shape s = {0};
    place(b, &s, &part, 0, copies);
    if (b->with_types)
        MPI_Type_contiguous((int)copies, part.type, &s.type);
    discard(b, &part);
    return s;
}

static struct shape vector(const struct builder *b, struct shape part, size_t blocks, size_t length,
                           ptrdiff_t stride)
{
    struct shape s = {0};
    for (size_t i = 0; i < blocks; i++)
        place(b, &s, &part, (ptrdiff_t)i * stride, length);
    if (b->with_types && stride % extent(&part) == 0)
        MPI_Type_vector((int)blocks, (int)length, (int)(stride / extent(&part)), part.type,
                        &s.type);
    else if (b->with_types)
        MPI_Type_create_hvector((int)blocks, (int)length, stride, part.type, &s.type);
    discard(b, &part);
    return s;
}

/* Takes a factor out of the quota. */
static size_t factor(struct builder *b, struct quota *q)
{
    size_t most = q->count < q->pieces ? q->count : q->pieces;
    size_t wanted = most > 1 ? skewed(&b->random, most) : 1, found = wanted;
    while (found <= most && q->count % found != 0)
        found++;
    if (found > most)
        for (found = wanted; q->count % found != 0;)
            found--;
    q->count /= found;
    q->pieces /= found;
    return found;
}

/* The part that a constructor repeats. Often it is the bare element, and then the copies that it
 * takes to fill the quota join the block length. */
static struct shape draw_part(struct builder *b, struct quota q, size_t *length)
{
    if (q.depth == 0 || chance(&b->random, 55)) {
        *length = q.count;
        return element(b);
    }
    *length = factor(b, &q);
    return draw_shape(b, q);
}

static ptrdiff_t draw_gap(struct builder *b, ptrdiff_t step)
{
    return step > SMALL_BYTES ? 0 : (ptrdiff_t)below(&b->random, 4) * step;
}

static struct shape draw_vector(struct builder *b, struct quota q)
{
    size_t blocks = factor(b, &q), length;
    struct shape part = draw_part(b, q, &length);
    ptrdiff_t step = chance(&b->random, 50) ? extent(&part) : b->pitch;
    ptrdiff_t stride = (ptrdiff_t)length * extent(&part) + draw_gap(b, step);
    /* Open MPI's constructors take a stride of -1 byte to mean the default one. */
    bool descends = chance(&b->random, 25) && stride > 1;
    return vector(b, part, blocks, length, descends ? -stride : stride);
}

struct blocks {
    size_t count;
    int *lengths;
    MPI_Aint *places;
};

/* Moves copies between blocks, which may empty some. */
static void vary_lengths(struct builder *b, struct blocks *k)
{
    for (size_t i = 0; i + 1 < k->count; i++) {
        int moved = (int)below(&b->random, (size_t)k->lengths[i] + 1);
        k->lengths[i] -= moved;
        k->lengths[i + 1] += moved;
    }
}

static void shuffle(struct builder *b, struct blocks *k)
{
    for (size_t i = k->count; i > 1; i--) {
        size_t j = below(&b->random, i);
        int length = k->lengths[j];
        MPI_Aint at = k->places[j];
        k->lengths[j] = k->lengths[i - 1];
        k->places[j] = k->places[i - 1];
        k->lengths[i - 1] = length;
        k->places[i - 1] = at;
    }
}

static MPI_Datatype indexed_type(const struct blocks *k, const struct shape *part, bool in_bytes,
                                 bool equal)
{
    MPI_Datatype type;
    int count = (int)k->count, *places = test_alloc(k->count * sizeof(int));
    for (int i = 0; i < count; i++)
        places[i] = (int)(k->places[i] / extent(part));
    if (in_bytes && equal)
        MPI_Type_create_hindexed_block(count, k->lengths[0], k->places, part->type, &type);
    else if (in_bytes)
        MPI_Type_create_hindexed(count, k->lengths, k->places, part->type, &type);
    else if (equal)
        MPI_Type_create_indexed_block(count, k->lengths[0], places, part->type, &type);
    else
        MPI_Type_indexed(count, k->lengths, places, part->type, &type);
    free(places);
    return type;
}

static struct shape draw_indexed(struct builder *b, struct quota q)
{
    bool equal = chance(&b->random, 35), in_bytes = chance(&b->random, 50);
    size_t most = q.count < q.pieces ? q.count : q.pieces, copies;
    struct blocks k = {.count = equal ? factor(b, &q) : skewed(&b->random, most)};
    struct shape part = draw_part(b, q, &copies), s = {0};
    copies *= equal ? k.count : 1;
    k.lengths = test_alloc(k.count * sizeof *k.lengths);
    k.places = test_alloc(k.count * sizeof *k.places);
    for (size_t i = 0; i < k.count; i++)
        k.lengths[i] = (int)(copies / k.count + (i < copies % k.count));
    if (!equal)
        vary_lengths(b, &k);

    ptrdiff_t step = in_bytes ? b->pitch : extent(&part);
    ptrdiff_t at = chance(&b->random, 30) ? -step * (ptrdiff_t)skewed(&b->random, 2 * copies) : 0;
    for (size_t i = 0; i < k.count; i++) {
        k.places[i] = at + (k.lengths[i] ? draw_gap(b, step) : 0);
        at = k.places[i] + k.lengths[i] * extent(&part);
    }
    if (chance(&b->random, 40))
        shuffle(b, &k);
    for (size_t i = 0; i < k.count; i++)
        place(b, &s, &part, k.places[i], (size_t)k.lengths[i]);
    if (b->with_types)
        s.type = indexed_type(&k, &part, in_bytes, equal);
    discard(b, &part);
    free(k.lengths);
    free(k.places);
    return s;
}

/* The gaps vary, so that no one stride describes the blocks. */
static struct shape uneven(struct builder *b, size_t count, size_t pieces)
{
    struct blocks k = {pieces, test_alloc(pieces * sizeof *k.lengths),
                       test_alloc(pieces * sizeof *k.places)};
    struct shape part = element(b), s = {0};
    ptrdiff_t at = 0;
    for (size_t i = 0; i < pieces; i++) {
        k.lengths[i] = (int)(count / pieces + (i < count % pieces));
        k.places[i] = at;
        place(b, &s, &part, at, (size_t)k.lengths[i]);
        at += (k.lengths[i] + 1 + (ptrdiff_t)(i % 3)) * b->pitch;
    }
    if (b->with_types)
        s.type = indexed_type(&k, &part, chance(&b->random, 50), false);
    discard(b, &part);
    free(k.lengths);
    free(k.places);
    return s;
}

static struct shape draw_struct(struct builder *b, struct quota q)
{
    size_t head = skewed(&b->random, q.count - 1), lengths[2];
    struct shape parts[2], s = {0};
    parts[0] = draw_part(b, (struct quota){head, q.pieces / 2, q.depth}, &lengths[0]);
    parts[1] = draw_part(b, (struct quota){q.count - head, q.pieces / 2, q.depth}, &lengths[1]);

    MPI_Aint places[2];
    size_t lower = below(&b->random, 2);
    ptrdiff_t at = -draw_gap(b, b->pitch);
    places[lower] = at - parts[lower].lb;
    at += (ptrdiff_t)lengths[lower] * extent(&parts[lower]) + draw_gap(b, b->pitch);
    places[!lower] = at - parts[!lower].lb;
    for (int i = 0; i < 2; i++)
        place(b, &s, &parts[i], places[i], lengths[i]);
    if (b->with_types)
        MPI_Type_create_struct(2, (int[]){(int)lengths[0], (int)lengths[1]}, places,
                               (MPI_Datatype[]){parts[0].type, parts[1].type}, &s.type);
    /* Explicit bounds on one member alone would become the whole struct's. */
    if (s.marked)
        resize(b, &s, s.lb, s.ub);
    discard(b, &parts[0]);
    discard(b, &parts[1]);
    return s;
}

static MPI_Datatype subarray_type(int shape[3][3], bool fortran, MPI_Datatype part)
{
    MPI_Datatype type;
    for (int i = 0; fortran && i < 3; i++) {
        int slowest = shape[i][0];
        shape[i][0] = shape[i][2];
        shape[i][2] = slowest;
    }
    MPI_Type_create_subarray(3, shape[0], shape[1], shape[2],
                             fortran ? MPI_ORDER_FORTRAN : MPI_ORDER_C, part, &type);
    return type;
}

static struct shape draw_subarray(struct builder *b, struct quota q)
{
    int shape[3][3], *sizes = shape[0], *taken = shape[1], *starts = shape[2];
    taken[0] = (int)factor(b, &q);
    taken[1] = (int)factor(b, &q);
    size_t length;
    struct shape part = draw_part(b, q, &length), s = {0};
    taken[2] = (int)length;
    bool small = (ptrdiff_t)length * taken[0] * taken[1] * extent(&part) < SMALL_BYTES / 4;
    for (int i = 0; i < 3; i++) {
        size_t spare = small || taken[i] >= 8 ? below(&b->random, 3) : 0;
        sizes[i] = taken[i] + (int)spare;
        starts[i] = (int)below(&b->random, spare + 1);
    }
    for (ptrdiff_t i = starts[0]; i < starts[0] + taken[0]; i++)
        for (ptrdiff_t j = starts[1]; j < starts[1] + taken[1]; j++)
            place(b, &s, &part, ((i * sizes[1] + j) * sizes[2] + starts[2]) * extent(&part),
                  length);
    bool fortran = chance(&b->random, 50);
    if (b->with_types)
        s.type = subarray_type(shape, fortran, part.type);
    /* A part whose lower bound is not zero takes its elements outside the array's own bounds. */
    ptrdiff_t whole = extent(&part) * sizes[0] * sizes[1] * sizes[2];
    s.lb = 0;
    s.ub = whole;
    s.marked = true;
    if (part.lb != 0)
        resize(b, &s, part.lb, part.lb + whole);
    discard(b, &part);
    return s;
}

/* The columns of a matrix in turn: a type whose extent is less than its span. */
static struct shape draw_transpose(struct builder *b, struct quota q)
{
    size_t rows = factor(b, &q), columns = factor(b, &q);
    ptrdiff_t cell = (ptrdiff_t)q.count * b->pitch, row = cell * (ptrdiff_t)columns;
    struct shape column = vector(b, element(b), rows, q.count, row);
    resize(b, &column, 0, cell);
    struct shape s = contiguous(b, column, columns);
    resize(b, &s, 0, row * (ptrdiff_t)rows);
    return s;
}

static struct shape draw_resized(struct builder *b, struct quota q)
{
    struct shape s = draw_shape(b, q);
    ptrdiff_t lb = s.lb - draw_gap(b, b->pitch);
    resize(b, &s, lb, s.ub + draw_gap(b, b->pitch));
    return s;
}

static struct shape draw_duplicate(struct builder *b, struct quota q)
{
    struct shape part = draw_shape(b, q), s = {0};
    place(b, &s, &part, 0, 1);
    if (b->with_types)
        MPI_Type_dup(part.type, &s.type);
    discard(b, &part);
    return s;
}

static struct shape draw_shape(struct builder *b, struct quota q)
{
    static struct shape (*const kinds[])(struct builder *, struct quota) = {
        draw_vector,   draw_vector,   draw_vector,    draw_indexed, draw_indexed,
        draw_indexed,  draw_subarray, draw_transpose, draw_resized, draw_duplicate,
        draw_subarray, draw_struct,   draw_struct};
    if (q.depth-- == 0 || q.pieces < 2)
        return q.count == 1 ? element(b) : contiguous(b, element(b), q.count);
    /* A struct needs two elements. */
    return kinds[below(&b->random, LENGTH(kinds) - (q.count == 1 ? 2 : 0))](b, q);
}

static struct shape build(struct builder *b, const struct layout *layout, size_t *copies)
{
    *b = (struct builder){{layout->seed}, layout->basic, (ptrdiff_t)layout->pitch, b->with_types};
    *copies = 1;
    if (layout->pieces)
        return uneven(b, layout->count, layout->pieces);
    if (layout->block)
        return vector(b, element(b), layout->count / layout->block, layout->block,
                      (ptrdiff_t)layout->stride * b->pitch);
    if (!layout->seed) {
        *copies = layout->count;
        return element(b);
    }
    size_t pieces = 2 + MAX_PIECES / (size_t)options.thin;
    struct quota q = {layout->count, pieces, 1 + (int)below(&b->random, 3)};
    if (chance(&b->random, 35))
        *copies = factor(b, &q);
    return draw_shape(b, q);
}

void layout_map(struct layout *layout)
{
    struct builder b = {.with_types = false};
    size_t copies;
    struct shape part = build(&b, layout, &copies), whole = {0};
    place(&b, &whole, &part, 0, copies);
    discard(&b, &part);
    layout->runs = whole.runs;
    layout->run_count = whole.run_count;
    layout->low = layout->high = 0;
    size_t count = 0;
    for (size_t i = 0; i < whole.run_count; i++) {
        const struct run *run = &whole.runs[i];
        ptrdiff_t end =
            run->offset + (ptrdiff_t)((run->count - 1) * layout->pitch + basic_span(layout->basic));
        layout->low = i == 0 || run->offset < layout->low ? run->offset : layout->low;
        layout->high = i == 0 || end > layout->high ? end : layout->high;
        count += run->count;
    }
    if (count != layout->count)
        fail("the generator made a type of %zu elements, not %zu", count, layout->count);
}

struct typed layout_commit(const struct layout *layout, MPI_Aint shift)
{
    struct builder b = {.with_types = true};
    size_t copies;
    struct shape s = build(&b, layout, &copies);
    struct typed typed = {s.type, (int)copies, s.derived};
    if (shift != 0) {
        MPI_Type_create_hindexed(1, &typed.count, &shift, s.type, &typed.type);
        typed.count = 1;
        typed.derived = true;
        discard(&b, &s);
    } else {
        free(s.runs);
    }
    if (typed.derived)
        MPI_Type_commit(&typed.type);
    return typed;
}

void typed_free(struct typed *typed)
{
    if (typed->derived)
        MPI_Type_free(&typed->type);
}
