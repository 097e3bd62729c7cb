/* The rdma route on a network that puts and gets by itself, but has no atomics of its own. Locks,
 * signals and accumulates then go by message to the rank itself, in the CPU's atomicity domain.
 * Emulated atomics would be slower, and would wait for a third rank: the node's leader. */
#ifndef RX_ROUTE_RDMA_WITHOUT_ATOMICS_ROUTE_H
#define RX_ROUTE_RDMA_WITHOUT_ATOMICS_ROUTE_H

#include "route/sync/table.h"
#include "route/table.h"

extern const rx_route rx_rdma_without_atomics_route;
extern const rx_sync rx_rdma_without_atomics_sync;

#endif
