/* The ranks that share a node, and the second exchange: each local leader's segment, and whether
 * single-copy works. */
#ifndef RX_SETUP_NODE_H
#define RX_SETUP_NODE_H

#include "setup/context.h"

/* Finds the ranks of this node among the names of all ranks' nodes, which lie `stride` apart, or
 * with no names as Open MPI knows them. It makes the window's arrays for them. False with no
 * memory. */
bool rx_find_node(rx_setup *self, const void *names, size_t stride);

/* Collective, for a large window, which must know its node before the setup infos. */
rx_status rx_ask_for_node(rx_setup *self);

/* From here on this rank takes all others for far. */
void rx_leave_node(rx_setup *self);

/* Collective on the node. Exchanges nothing if there is a segment to reuse. Sets `*usable` unless
 * some rank of the node has failed, or the leader could not make its segment. */
rx_status rx_exchange_segment_infos(rx_setup *self, bool *usable);

#endif
