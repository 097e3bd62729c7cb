#include "core/data/layout.h"

#include <stdlib.h>
#include <string.h>

#include "core/debug.h"

#include "core/part.h"

/* The C library may give a large block back to the system, and its pages then cost more than the
 * call that uses them. So one is kept, with its capacity in place of its first node's body. */
enum {
    FEWEST_SPARE_NODES = 256,
    MOST_SPARE_NODES = 1 << 16
};

static rx_node *_Atomic spare;

static bool take_spare(rx_layout *layout, size_t capacity)
{
    rx_node *nodes = atomic_exchange(&spare, NULL);
    if (!nodes || nodes->body < capacity) {
        free(nodes);
        return false;
    }
    layout->nodes = nodes;
    layout->capacity = nodes->body;
    return true;
}

rx_status rx_layout_init(rx_layout *layout, size_t capacity)
{
    layout->length = layout->capacity = 0;
    layout->compiled = NULL;
    layout->nodes = layout->inline_nodes;
    if (capacity <= RX_LAYOUT_INLINE_NODES ||
        (capacity >= FEWEST_SPARE_NODES && take_spare(layout, capacity)))
        return RX_OK;
    rx_node *nodes = malloc(capacity * sizeof *nodes);
    if (!nodes)
        return RX_ERR_MEMORY;
    layout->nodes = nodes;
    layout->capacity = capacity;
    return RX_OK;
}

void rx_layout_release(rx_layout *layout)
{
    rx_node *nodes = layout->nodes;
    if (!layout->capacity)
        return;
    if (layout->capacity >= FEWEST_SPARE_NODES && layout->capacity <= MOST_SPARE_NODES) {
        nodes->body = layout->capacity;
        nodes = atomic_exchange(&spare, nodes);
    }
    free(nodes);
}

/* Frees the room that is kept for the next long layout. */
static void stop_part(void)
{
    free(atomic_exchange(&spare, NULL));
}

size_t rx_layout_open_loop(rx_layout *layout, uint64_t count, int64_t stride)
{
    RX_ASSERT(count >= 2);
    layout->nodes[layout->length] = (rx_node){{0, stride, 0, count}, 0};
    return layout->length++;
}

static uint64_t bytes_of_flat_body(const rx_node *loop)
{
    uint64_t bytes = 0;
    for (const rx_node *node = loop + 1; node <= loop + loop->body; node++) {
        if (node->body)
            return 0;
        bytes += node->vector.block * node->vector.count;
    }
    return bytes;
}

void rx_layout_close_loop(rx_layout *layout, size_t loop)
{
    rx_node *node = &layout->nodes[loop];
    node->body = layout->length - loop - 1;
    node->vector.block = bytes_of_flat_body(node);
    if (node->body == 0)
        layout->length = loop;
    if (node->body != 1)
        return;

    rx_vector inner = node[1].vector;
    if (inner.count == 1)
        inner.stride = node->vector.stride;
    if (inner.count * (uint64_t)inner.stride == (uint64_t)node->vector.stride) {
        inner.count *= node->vector.count;
        layout->length = loop;
        rx_layout_add(layout, inner);
    }
}

bool rx_layout_find_bounds(const rx_layout *layout, int64_t *low, int64_t *high)
{
    /* How far the enclosing loops move a node down and up. */
    struct reach {
        size_t end;
        int64_t down, up;
    } outer[RX_LAYOUT_DEPTH], inner = {layout->length, 0, 0};
    int64_t lowest = INT64_MAX, highest = INT64_MIN;
    size_t depth = 0;
    for (size_t i = 0; i < layout->length; i++) {
        while (depth > 0 && inner.end == i)
            inner = outer[--depth];
        const rx_node *node = &layout->nodes[i];
        int64_t travel, down, up, start = (int64_t)node->vector.start;
        if (__builtin_mul_overflow(node->vector.count - 1, node->vector.stride, &travel) ||
            __builtin_add_overflow(inner.down, travel < 0 ? travel : 0, &down) ||
            __builtin_add_overflow(inner.up, travel > 0 ? travel : 0, &up))
            return false;
        if (node->body) {
            outer[depth++] = inner;
            inner = (struct reach){i + 1 + node->body, down, up};
            continue;
        }
        if (__builtin_add_overflow(down, start, &down) || __builtin_add_overflow(up, start, &up) ||
            __builtin_add_overflow(up, node->vector.block, &up))
            return false;
        lowest = down < lowest ? down : lowest;
        highest = up > highest ? up : highest;
    }
    *low = lowest;
    *high = highest;
    return true;
}

/* Moves a new cursor to the last mark within `bytes`, and returns the bytes that are left. */
static uint64_t go_to_mark(rx_cursor *cursor, const uint64_t *marks, uint64_t bytes)
{
    rx_cursor_find_vector(cursor);
    if (cursor->depth) {
        rx_vector loop = cursor->loops[0].loop->vector;
        cursor->loops[0].left -= bytes / loop.block;
        cursor->shift += bytes / loop.block * (uint64_t)loop.stride;
        bytes %= loop.block;
    }
    size_t mark = 0, count = (size_t)(cursor->end - cursor->next - 1) / RX_NODES_PER_MARK + 1;
    for (; count > 1; count -= count / 2)
        mark += marks[mark + count / 2] <= bytes ? count / 2 : 0;
    cursor->next += mark * RX_NODES_PER_MARK;
    return bytes - marks[mark];
}

void rx_cursor_seek(rx_cursor *cursor, const rx_layout *layout, uint64_t bytes)
{
    if (layout->compiled && layout->compiled->marks && bytes < layout->compiled->bytes)
        bytes = go_to_mark(cursor, layout->compiled->marks, bytes);
    rx_cursor_skip(cursor, bytes);
}

void rx_cursor_copy(rx_cursor *copy, const rx_cursor *cursor)
{
    memcpy(copy, cursor, offsetof(rx_cursor, loops) + cursor->depth * sizeof cursor->loops[0]);
}

void rx_cursor_skip(rx_cursor *cursor, uint64_t bytes)
{
    while (bytes) {
        rx_vector vector = rx_cursor_take(cursor, bytes);
        bytes -= vector.block * vector.count;
    }
}

/* Repeats, leaves and enters loops until `next` is a vector. Inside a loop, `end` is the end of
 * the innermost body. */
void rx_cursor_turn(rx_cursor *cursor)
{
    while (cursor->depth > 0) {
        const rx_node *loop = cursor->loops[cursor->depth - 1].loop;
        cursor->end = loop + 1 + loop->body;
        if (cursor->next != cursor->end)
            break;
        if (--cursor->loops[cursor->depth - 1].left) {
            cursor->shift += (uint64_t)loop->vector.stride;
            cursor->next = loop + 1;
            break;
        }
        cursor->shift -= (loop->vector.count - 1) * (uint64_t)loop->vector.stride;
        cursor->depth--;
    }
    /* A flat cursor has no nodes, but also never runs out. */
    while (cursor->next->body) { // NOLINT(clang-analyzer-core.NullDereference)
        const rx_node *loop = cursor->next++;
        cursor->loops[cursor->depth].loop = loop;
        cursor->loops[cursor->depth++].left = loop->vector.count;
        cursor->end = cursor->next + loop->body;
    }
}

RX_PART(RX_STAGE_SPARES, NULL, stop_part);
