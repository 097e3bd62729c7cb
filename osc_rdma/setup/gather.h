/* Making a table with a row from every rank, and keeping it once for each node. */
#ifndef RX_SETUP_GATHER_H
#define RX_SETUP_GATHER_H

#include "setup/context.h"

/* Collective. A large window sends no byte that all rows have alike, but the first `whole` go all
 * or none. The caller frees the table. */
rx_status rx_gather(rx_setup *self, const void *row, size_t bytes, size_t whole, rx_packed **table);

/* Collective on the node, whose ranks give equal tables. Takes over the table. In a large window
 * the node then shares one copy, and a rank that cannot reach that keeps its own. */
void rx_keep_for_node(rx_setup *self, rx_packed *table, rx_listing *listing);

#endif
