/* Accumulates on one element with the BTL's own atomics. */
#ifndef RX_ACCUMULATE_INTRINSIC_H
#define RX_ACCUMULATE_INTRINSIC_H

#include "window/peer.h"

/* Whether the BTL's atomics can reach an element of this type at this offset. */
bool rx_intrinsic_reaches(rx_peer *peer, rx_type type, uint64_t offset);

/* Whether an operation takes a single atomic, and not a loop of compare-and-swap. */
bool rx_intrinsic_is_single(const rx_peer *peer, const rx_op *op);

/* The operation is flat, and is one element that they reach. */
rx_status rx_intrinsic_apply(rx_peer *peer, const rx_op *op);

#endif
