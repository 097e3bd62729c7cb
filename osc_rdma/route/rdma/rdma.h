/* The rdma route: puts and gets by a network that reaches memory without the target's help, and
 * offers where a batch is cheaper. It cannot take the target's stripes, so its accumulates need the
 * network's atomicity domain. */
#ifndef RX_ROUTE_RDMA_RDMA_H
#define RX_ROUTE_RDMA_RDMA_H

#include "route/table.h"

extern const rx_route rx_rdma_route;

#endif
