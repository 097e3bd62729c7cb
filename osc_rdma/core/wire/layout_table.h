/* The lists that one origin has sent to one target, which its records then name by number.
 *
 * Each end has a table. The origin uses a number only once the target has said that it keeps the
 * list, and gives it to another only once all records that name it are finished. So whichever end
 * carries out a batch finds its lists, and a target may refuse any list. */
#ifndef RX_CORE_WIRE_LAYOUT_TABLE_H
#define RX_CORE_WIRE_LAYOUT_TABLE_H

#include "core/data/compiled.h"

enum {
    RX_TABLE_LAYOUTS = 16,
    RX_FEWEST_SENT_NODES = 8,
    RX_MOST_SENT_NODES = 1 << 16,
    RX_TABLE_BYTES = 16 << 20 /* that a process keeps, for all origins together */
};

/* The first of a list may have no block. It is then a loop, which repeats all the others `count`
 * times at `stride`. */
typedef struct {
    uint64_t start;
    int64_t stride;
    uint32_t block, count;
} rx_wire_vector;

RX_INLINE rx_vector rx_wire_vector_at(const void *vectors, size_t index)
{
    rx_wire_vector wire;
    __builtin_memcpy(&wire, (const unsigned char *)vectors + index * sizeof wire, sizeof wire);
    return (rx_vector){wire.start, wire.stride, wire.block, wire.count};
}

/* A list travels in parts. Each is this, followed by its vectors. */
typedef struct {
    uint64_t serial; /* of this sending */
    uint32_t number;
    uint32_t first, count, total; /* of nodes */
} rx_layout_part;

typedef struct rx_layout_table {
    rx_compiled *lists[RX_TABLE_LAYOUTS];
    /* The target's: the first part of the list that is on its way, if `total` is set. */
    rx_layout_part first;
    rx_layout coming;
} rx_layout_table;

/* Whether a layout is a list that fits the wire, and is long enough to be worth a number. */
bool rx_layout_can_be_sent(const rx_compiled *layout);

/* For the target, which trusts nothing of a part, and makes its table on first use. Returns whether
 * the list is now whole, sound and kept. */
bool rx_layout_table_take(rx_layout_table **table, rx_layout_part part, const void *vectors);

/* Frees a target's table, which may be NULL. */
void rx_layout_table_delete(rx_layout_table *self);

#endif
