#include "core/data/compiled.h"

#include <stdlib.h>
#include <string.h>

#include "core/data/offsets.h"
#include "core/threads/mutex.h"

static bool count_bytes(rx_compiled *self)
{
    const rx_layout *layout = &self->layout;
    struct level {
        size_t end;
        int64_t repeats;
    } outer[RX_LAYOUT_DEPTH], inner = {layout->length, 1};
    int64_t total = 0, repeats, bytes;
    for (size_t i = 0, depth = 0; i < layout->length; i++) {
        while (depth > 0 && inner.end == i)
            inner = outer[--depth];
        const rx_node *node = &layout->nodes[i];
        if (__builtin_mul_overflow(inner.repeats, node->vector.count, &repeats))
            return false;
        if (node->body) {
            outer[depth++] = inner;
            inner = (struct level){i + 1 + node->body, repeats};
            continue;
        }
        if (__builtin_mul_overflow(repeats, node->vector.block, &bytes) ||
            __builtin_add_overflow(total, bytes, &total))
            return false;
        self->blocks |= node->vector.block;
    }
    self->bytes = (uint64_t)total;
    return true;
}

/* Gives a list its marks, by which a cursor starts in its middle. If there is no memory for them,
 * the list is only slower. */
static void mark_if_list(rx_compiled *self)
{
    const rx_node *first = self->layout.nodes, *end = first + self->layout.length;
    first += first->body && first + 1 + first->body == end;
    for (const rx_node *node = first; node != end; node++) {
        if (node->body)
            return;
    }
    size_t count = (size_t)(end - first), size = (count / RX_NODES_PER_MARK + 1) * sizeof(uint64_t);
    self->marks = malloc(size);
    if (!self->marks)
        return;
    for (uint64_t i = 0, bytes = 0; i < count; i++) {
        if (i % RX_NODES_PER_MARK == 0)
            self->marks[i / RX_NODES_PER_MARK] = bytes;
        bytes += first[i].vector.block * first[i].vector.count;
    }
    self->offsets = rx_offsets_of(self);
    self->footprint += size;
    if (self->offsets)
        self->footprint += self->bytes / self->offsets->unit * sizeof *self->offsets->at;
}

rx_compiled *rx_compile(rx_layout *layout)
{
    rx_compiled *self = calloc(1, sizeof *self + layout->length * sizeof(rx_node));
    if (self) {
        self->layout.nodes = memcpy(self + 1, layout->nodes, layout->length * sizeof(rx_node));
        self->layout.length = layout->length;
    }
    rx_layout_release(layout);
    if (!self)
        return NULL;
    self->holds = 1;
    self->footprint = sizeof *self + layout->length * sizeof(rx_node);
    if (!rx_layout_bounds(&self->layout, &self->low, &self->high) || !count_bytes(self)) {
        rx_compiled_drop(self);
        return NULL;
    }
    self->layout.compiled = self;
    mark_if_list(self);
    return self;
}

rx_compiled *rx_compiled_hold(rx_compiled *self)
{
    RX_ASSERT(self->holds > 0);
    rx_count(&self->holds, 1);
    return self;
}

void rx_compiled_drop(rx_compiled *self)
{
    if (!self || rx_count(&self->holds, -1))
        return;
    free(self->marks);
    free(self->offsets);
    free(self);
}

/* How many nodes a cursor reaches in taking so many bytes, at most. */
static size_t nodes_reached(const rx_layout *layout, uint64_t bytes)
{
    size_t length = 0;
    for (uint64_t passed = 0; passed < bytes && length < layout->length; length++) {
        const rx_node *node = &layout->nodes[length];
        passed += node->body ? 0 : node->vector.block * node->vector.count;
    }
    return length;
}

rx_status rx_span_keep(rx_span *span, uint64_t bytes)
{
    const rx_layout *layout = span->layout;
    if (layout && layout->compiled)
        rx_compiled_hold(layout->compiled);
    if (!layout || layout->compiled)
        return RX_OK;
    size_t length = nodes_reached(layout, span->skip + bytes);
    size_t beyond = rx_max(length, RX_LAYOUT_INLINE_NODES) - RX_LAYOUT_INLINE_NODES;
    rx_layout *copy = malloc(sizeof *copy + beyond * sizeof(rx_node));
    span->layout = copy;
    if (!copy)
        return RX_ERR_MEMORY;
    copy->nodes = (rx_node *)((char *)copy + offsetof(rx_layout, inline_nodes));
    copy->length = length;
    copy->capacity = 0;
    copy->compiled = NULL;
    for (size_t i = 0; i < length; i++)
        copy->nodes[i] =
            (rx_node){layout->nodes[i].vector, rx_min(layout->nodes[i].body, length - i - 1)};
    return RX_OK;
}

void rx_span_drop(rx_span span)
{
    if (span.layout && span.layout->compiled)
        rx_compiled_drop(span.layout->compiled);
    else
        free((void *)span.layout);
}
