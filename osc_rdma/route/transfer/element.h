/* Accumulates on one element with the network's own atomics, whatever the peer's route. */
#ifndef RX_ROUTE_TRANSFER_ELEMENT_H
#define RX_ROUTE_TRANSFER_ELEMENT_H

#include "window/peer.h"

/* Whether the network's atomics can reach an element of this type at this offset. */
bool rx_element_reaches(rx_peer *peer, rx_type type, uint64_t offset);

/* Whether an operation takes a single atomic, and not a loop of compare-and-swap. */
bool rx_element_is_single(const rx_peer *peer, const rx_op *op);

/* The operation is flat, and is one element that rx_element_reaches has accepted. */
rx_status rx_element_apply(rx_peer *peer, const rx_op *op);

#endif
