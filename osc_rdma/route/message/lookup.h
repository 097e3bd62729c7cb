/* Asking the target of a dynamic window which regions it has at an address. */
#ifndef RX_ROUTE_MESSAGE_LOOKUP_H
#define RX_ROUTE_MESSAGE_LOOKUP_H

#include "window/peer.h"

/* The route's find_regions. */
rx_status rx_message_look_up(rx_peer *peer, const rx_op *op, bool *covered);

#endif
