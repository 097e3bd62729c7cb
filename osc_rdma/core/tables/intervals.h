/* A set of ranges that may overlap, in which those that meet a given range are found fast. It owns
 * no memory. A pointer to its root stands for it, and NULL is the empty one. */
#ifndef RX_CORE_TABLES_INTERVALS_H
#define RX_CORE_TABLES_INTERVALS_H

#include "core/base.h"

typedef struct rx_interval {
    uint64_t low, high; /* `high` is the first past it */
    uint64_t tag;       /* tells equal ranges apart */
    void *owner;
    /* These belong to the set. */
    struct rx_interval *children[2];
    uint64_t highest;
    struct rx_interval *next_found;
} rx_interval;

/* Returns the one with the same range and tag that it has replaced, or NULL. */
rx_interval *rx_intervals_add(rx_interval **root, rx_interval *added);

void rx_intervals_remove(rx_interval **root, const rx_interval *removed);

/* Those that share a byte with the range, linked by `next_found` until the next search. */
rx_interval *rx_intervals_meeting(rx_interval *root, uint64_t low, uint64_t high);

#endif
