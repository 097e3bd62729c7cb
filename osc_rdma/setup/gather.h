/* Making tables with a row from every rank or node. In a large window only the local leaders gather
 * them, and each node shares one copy. */
#ifndef RX_SETUP_GATHER_H
#define RX_SETUP_GATHER_H

#include "setup/context.h"

typedef struct {
    const void *row;
    size_t bytes;
    /* A large window sends no byte that all rows have alike. But of the first `whole` bytes it
     * sends all or none. */
    size_t whole;
    bool per_node; /* a node's ranks give the same row, which counts once; only in a large window */
    bool sorted;   /* by their bytes, and not by rank */
    rx_listing *listing; /* gets the table */
} rx_gathering;

/* Collective, and so is a failure. */
rx_status rx_gather(rx_setup *self, const rx_gathering *tables, int count);

#endif
