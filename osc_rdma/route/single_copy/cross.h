/* Carries out operations on another process of this node, by the kernel's cross-memory calls. */
#ifndef RX_ROUTE_SINGLE_COPY_CROSS_H
#define RX_ROUTE_SINGLE_COPY_CROSS_H

#include "window/peer.h"

/* One contiguous copy, with addresses as each process sees its own. */
rx_status rx_cross_copy(int pid, bool writing, uint64_t local, uint64_t remote, uint64_t bytes);

/* The same for an offset in a peer's window, through Open MPI's smsc if that reaches the peer. */
rx_status rx_cross_copy_window(const rx_peer *peer, bool writing, uint64_t local, uint64_t offset,
                               uint64_t bytes);

rx_status rx_cross_apply(const rx_peer *peer, const rx_op *op);

/* Does what the peer would have done with one of our own batches. */
rx_status rx_cross_serve(const rx_peer *peer, rx_batch_reader *reader);

#endif
