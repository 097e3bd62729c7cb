/* Where a datatype's bytes lie, and a cursor that walks them in regular runs.
 *
 * A layout owns its description, so the datatype may be freed as soon as the call returns. */
#ifndef RX_CORE_DATA_LAYOUT_H
#define RX_CORE_DATA_LAYOUT_H

#include "core/base.h"

/* `count` blocks of `block` bytes, the first at `start` and each `stride` after the last. */
typedef struct {
    uint64_t start;
    int64_t stride;
    uint64_t block;
    uint64_t count;
} rx_vector;

/* A vector, or, where `body` is not zero, a loop: the next `body` nodes, `count` times at
 * `stride`. A loop's `block` is the bytes of one repeat, or 0 if its body has another loop. */
typedef struct {
    rx_vector vector;
    size_t body;
} rx_node;

/* Every loop at least doubles the bytes, so a 64-bit size cannot nest deeper than this. */
enum {
    RX_LAYOUT_DEPTH = 64,
    RX_LAYOUT_INLINE_NODES = 6
};

typedef struct {
    rx_node *nodes;
    size_t length;
    size_t capacity;              /* of nodes that it has allocated */
    struct rx_compiled *compiled; /* NULL unless the layout is part of one */
    rx_node inline_nodes[RX_LAYOUT_INLINE_NODES];
} rx_layout;

enum {
    RX_NODES_PER_MARK = 16
};

/* A layout that is kept for many calls, with all that is worked out for it: see
 * core/data/compiled.h. It never changes. */
typedef struct rx_compiled {
    rx_layout layout;
    rx_word holds;
    int64_t low, high; /* as rx_layout_bounds gives them */
    uint64_t bytes;
    uint64_t blocks; /* the bitwise or of their lengths */
    size_t footprint;
    /* A list is a layout with no loop, or with one loop around all the rest. Others have NULL here.
     */
    uint64_t *marks;            /* the bytes before every RX_NODES_PER_MARK-th vector */
    struct rx_offsets *offsets; /* NULL too if that form does not suit the list */
} rx_compiled;

/* Makes room for `capacity` nodes: the builder calls below add at most one each. */
rx_status rx_layout_init(rx_layout *layout, size_t capacity);
void rx_layout_release(rx_layout *layout);
/* Inlined, as much else here is: a struct that is passed in memory stalls its reader. */
RX_INLINE void rx_layout_add(rx_layout *layout, rx_vector vector)
{
    if (vector.block == 0 || vector.count == 0)
        return;
    bool dense = vector.count == 1 || vector.stride == (int64_t)vector.block;
    layout->nodes[layout->length++] =
        (rx_node){{vector.start, dense ? 0 : vector.stride,
                   dense ? vector.block * vector.count : vector.block, dense ? 1 : vector.count},
                  0};
}
/* A loop needs a count of two or more. Closing folds it into a vector where that is possible. */
size_t rx_layout_open_loop(rx_layout *layout, uint64_t count, int64_t stride);
void rx_layout_close_loop(rx_layout *layout, size_t loop);
/* The lowest displacement in a layout that is not empty, and the one past the highest. Returns
 * false if they do not fit in 64 bits. */
bool rx_layout_find_bounds(const rx_layout *layout, int64_t *low, int64_t *high);

RX_INLINE bool rx_layout_bounds(const rx_layout *layout, int64_t *low, int64_t *high)
{
    if (!layout->compiled)
        return rx_layout_find_bounds(layout, low, high);
    *low = layout->compiled->low;
    *high = layout->compiled->high;
    return true;
}

/* One side of an operation. With no layout the bytes are contiguous from `address`. */
typedef struct {
    uint64_t address;
    const rx_layout *layout;
    uint64_t skip; /* bytes of the layout to pass over; zero with no layout */
} rx_span;

RX_INLINE void rx_span_skip(rx_span *span, uint64_t bytes)
{
    *(span->layout ? &span->skip : &span->address) += bytes;
}

/* Whether the span's layout has marks, so that a cursor can start in its middle without walking
 * there. */
RX_INLINE bool rx_span_is_marked(rx_span span)
{
    return span.layout && span.layout->compiled && span.layout->compiled->marks;
}

typedef struct {
    rx_vector rest; /* what is left of the current vector */
    uint64_t used;  /* bytes already taken from its first block */
    uint64_t shift;
    const rx_node *next, *end;
    unsigned depth;
    struct {
        const rx_node *loop;
        uint64_t left;
    } loops[RX_LAYOUT_DEPTH];
} rx_cursor;

void rx_cursor_copy(rx_cursor *copy, const rx_cursor *cursor);
void rx_cursor_skip(rx_cursor *cursor, uint64_t bytes);
void rx_cursor_turn(rx_cursor *cursor);

RX_INLINE void rx_cursor_flat(rx_cursor *cursor, uint64_t address)
{
    cursor->rest = (rx_vector){address, 0, INT64_MAX, 1};
    cursor->used = cursor->shift = 0;
    cursor->next = cursor->end = NULL;
    cursor->depth = 0;
}

/* The same as a skip, for a cursor that is at the start of the layout. */
void rx_cursor_seek(rx_cursor *cursor, const rx_layout *layout, uint64_t bytes);

RX_INLINE void rx_cursor_open(rx_cursor *cursor, rx_span span)
{
    rx_cursor_flat(cursor, span.address);
    if (!span.layout)
        return;
    cursor->rest.count = 0;
    cursor->shift = span.address;
    cursor->next = span.layout->nodes;
    cursor->end = cursor->next + span.layout->length;
    if (span.skip)
        rx_cursor_seek(cursor, span.layout, span.skip);
}

RX_INLINE bool rx_cursor_is_flat(const rx_cursor *cursor)
{
    return !cursor->next;
}

/* Between two vectors: makes `next` the one that follows. */
RX_INLINE void rx_cursor_find_vector(rx_cursor *cursor)
{
    if (cursor->next == cursor->end || cursor->next->body)
        rx_cursor_turn(cursor);
}

/* Between two vectors. If a repeat of a loop that holds no other starts here, this gives how many
 * of its repeats fit in `limit` bytes, and otherwise 0. */
RX_INLINE uint64_t rx_cursor_repeats_ahead(const rx_cursor *cursor, uint64_t limit)
{
    const rx_node *loop = cursor->depth ? cursor->loops[cursor->depth - 1].loop : NULL;
    if (!loop || cursor->next != loop + 1 || !loop->vector.block)
        return 0;
    uint64_t left = cursor->loops[cursor->depth - 1].left;
    return left * loop->vector.block <= limit ? left : limit / loop->vector.block;
}

/* Moves past one or more of the repeats that rx_cursor_repeats_ahead has counted. */
RX_INLINE void rx_cursor_pass_repeats(rx_cursor *cursor, uint64_t repeats)
{
    cursor->loops[cursor->depth - 1].left -= repeats - 1;
    cursor->shift += (repeats - 1) * (uint64_t)cursor->next[-1].vector.stride;
    cursor->next = cursor->end;
}

/* Cuts a vector down to whole blocks, or to part of its first, of at most `limit` bytes. */
RX_INLINE rx_vector rx_vector_clip(rx_vector vector, uint64_t limit)
{
    if (vector.block >= limit) {
        vector.block = limit;
        vector.count = 1;
    } else if (vector.block * vector.count > limit) {
        vector.count = limit / vector.block;
    }
    return vector;
}

/* The longest regular run ahead, of at most `limit` bytes. The caller counts the bytes, and never
 * reads past the end. */
RX_INLINE rx_vector rx_cursor_peek(rx_cursor *cursor, uint64_t limit)
{
    if (cursor->rest.count == 0) {
        rx_cursor_find_vector(cursor);
        cursor->rest = cursor->next++->vector;
        cursor->rest.start += cursor->shift;
    }
    rx_vector vector = cursor->rest;
    if (cursor->used)
        vector = (rx_vector){vector.start + cursor->used, 0, vector.block - cursor->used, 1};
    return rx_vector_clip(vector, limit);
}

/* Moves past bytes that the last peek showed. */
RX_INLINE void rx_cursor_advance(rx_cursor *cursor, uint64_t bytes)
{
    rx_vector *rest = &cursor->rest;
    uint64_t used = cursor->used + bytes;
    if (used == rest->block * rest->count) {
        rest->count = used = 0;
    } else if (used >= rest->block) {
        uint64_t blocks = used / rest->block;
        used -= blocks * rest->block;
        rest->start += blocks * (uint64_t)rest->stride;
        rest->count -= blocks;
    }
    cursor->used = used;
}

RX_INLINE rx_vector rx_cursor_take(rx_cursor *cursor, uint64_t limit)
{
    rx_vector vector = rx_cursor_peek(cursor, limit);
    rx_cursor_advance(cursor, vector.block * vector.count);
    return vector;
}

/* Reshapes two runs to the longest start of both that has one block size and count. */
RX_INLINE void rx_vector_match(rx_vector *a, rx_vector *b)
{
    if (a->block != b->block) {
        rx_vector *coarse = a->block > b->block ? a : b, *fine = a->block > b->block ? b : a;
        bool whole = fine->block * fine->count <= coarse->block;
        coarse->count = whole ? fine->count : coarse->block / fine->block;
        coarse->block = fine->block;
        coarse->stride = (int64_t)fine->block;
    }
    a->count = b->count = rx_min(a->count, b->count);
}

/* How far apart its blocks start. */
RX_INLINE uint64_t rx_vector_step(rx_vector vector)
{
    return vector.stride < 0 ? -(uint64_t)vector.stride : (uint64_t)vector.stride;
}

/* The lowest address of a vector, and the one past its highest. */
RX_INLINE uint64_t rx_vector_low(rx_vector vector)
{
    return vector.start + (vector.stride < 0 ? (vector.count - 1) * (uint64_t)vector.stride : 0);
}

RX_INLINE uint64_t rx_vector_high(rx_vector vector)
{
    uint64_t last = vector.stride > 0 ? (vector.count - 1) * (uint64_t)vector.stride : 0;
    return vector.start + last + vector.block;
}

#endif
