/* The origin's choice of the lists that its target keeps: see core/wire/layout_table.h. All of it
 * is under the channel's mutex. */
#ifndef RX_ROUTE_BATCH_NUMBERS_H
#define RX_ROUTE_BATCH_NUMBERS_H

#include "core/wire/batch.h"

typedef struct {
    uint64_t kept;     /* the target's answer to the last part */
    rx_word goal;      /* the channel's, for all records that name or carry the list */
    unsigned users;    /* calls that are adding such records */
    uint64_t last_use; /* by the clock */
    uint64_t sent;     /* by the clock, which makes it a serial too */
} rx_number;

typedef struct {
    rx_layout_table table;
    rx_number numbers[RX_TABLE_LAYOUTS];
    uint64_t clock; /* counts the calls with a list */
} rx_numbers;

RX_INLINE rx_number *rx_number_in(rx_layout_table *table, int number)
{
    return &((rx_numbers *)table)->numbers[number];
}

/* Gives the number of a list and counts one more user of it, or gives RX_NO_NUMBER. Unless the
 * target has `kept` the list, the caller is to send it. `finished` is the channel's count. */
int rx_numbers_choose(rx_layout_table **table, rx_compiled *list, uint64_t finished);

void rx_numbers_delete(rx_layout_table *table);

#endif
