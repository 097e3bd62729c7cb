#include "core/wire/layout_table.h"

#include <stdlib.h>

#include "core/threads/mutex.h"

static rx_word kept_bytes;

bool rx_layout_can_be_sent(const rx_compiled *layout)
{
    /* With fewer than 2^32 bytes, no block or count can exceed its field on the wire. */
    return layout->marks && layout->layout.length >= RX_FEWEST_SENT_NODES &&
           layout->layout.length <= RX_MOST_SENT_NODES && layout->bytes <= UINT32_MAX;
}

static bool charge(size_t bytes)
{
    if (rx_count(&kept_bytes, (int64_t)bytes) <= RX_TABLE_BYTES)
        return true;
    rx_count(&kept_bytes, -(int64_t)bytes);
    return false;
}

static void forget_list(rx_layout_table *self, uint32_t number)
{
    if (self->lists[number])
        rx_count(&kept_bytes, -(int64_t)self->lists[number]->footprint);
    rx_compiled_drop(self->lists[number]);
    self->lists[number] = NULL;
}

static void stop_expecting(rx_layout_table *self)
{
    rx_count(&kept_bytes, -(int64_t)(self->first.total * sizeof(rx_node)));
    self->first.total = 0;
}

static void forget_coming(rx_layout_table *self)
{
    if (self->first.total)
        rx_layout_release(&self->coming);
    stop_expecting(self);
}

static void expect(rx_layout_table *self, rx_layout_part part)
{
    forget_coming(self);
    if (part.number >= RX_TABLE_LAYOUTS || part.total > RX_MOST_SENT_NODES)
        return;
    forget_list(self, part.number);
    if (!charge(part.total * sizeof(rx_node)))
        return;
    self->first = part;
    if (part.total && rx_layout_init(&self->coming, part.total))
        stop_expecting(self);
}

static bool add_nodes(rx_layout *layout, const void *vectors, uint32_t count, uint32_t total)
{
    for (uint32_t i = 0; i < count; i++) {
        rx_vector vector = rx_wire_vector_at(vectors, i);
        bool loop = !layout->length && !vector.block && total > 1;
        if (!vector.count || (!vector.block && !loop))
            return false;
        layout->nodes[layout->length++] = (rx_node){vector, loop ? total - 1 : 0};
        /* A sum that wraps is refused when the list is compiled. */
        if (!loop && layout->nodes[0].body)
            layout->nodes[0].vector.block += vector.block * vector.count;
    }
    return true;
}

static bool keep(rx_layout_table *self)
{
    stop_expecting(self);
    rx_compiled *list = rx_compile(&self->coming);
    if (!list || !list->marks || !charge(list->footprint)) {
        rx_compiled_drop(list);
        return false;
    }
    self->lists[self->first.number] = list;
    return true;
}

bool rx_layout_table_take(rx_layout_table **table, rx_layout_part part, const void *vectors)
{
    rx_layout_table *self = *table ? *table : (*table = calloc(1, sizeof **table));
    if (!self)
        return false;
    if (part.first == 0)
        expect(self, part);
    uint32_t total = self->first.total;
    bool follows = total && part.serial == self->first.serial &&
                   part.first == self->coming.length && part.count <= total - part.first;
    if (follows && add_nodes(&self->coming, vectors, part.count, total))
        return self->coming.length == total && keep(self);
    forget_coming(self);
    return false;
}

void rx_layout_table_delete(rx_layout_table *self)
{
    if (!self)
        return;
    forget_coming(self);
    for (uint32_t number = 0; number < RX_TABLE_LAYOUTS; number++)
        forget_list(self, number);
    free(self);
}
