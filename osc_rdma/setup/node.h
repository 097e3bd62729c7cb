/* The ranks that share a node, and the second exchange: each local leader's segment, and whether
 * single-copy works. */
#ifndef RX_SETUP_NODE_H
#define RX_SETUP_NODE_H

#include "setup/context.h"

void rx_find_node(rx_setup *self);

/* Exchanges nothing unless a node is shared and there is no segment to reuse. Sets `*usable` unless
 * some leader could not make its segment. If so, it sets what the next attempt gives up. */
rx_status rx_exchange_offers(rx_setup *self, bool *usable);

#endif
