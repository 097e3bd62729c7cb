/* The single-copy route, to the private memory of a rank on this node: batches go to its inbox,
 * and bulk data directly through the kernel. */
#ifndef RX_ROUTE_SINGLE_COPY_SINGLE_COPY_H
#define RX_ROUTE_SINGLE_COPY_SINGLE_COPY_H

#include "route/sync/table.h"
#include "route/table.h"

extern const rx_route rx_single_copy_route;

/* As the CPU's table, but a signal travels in the last batch and so need not wait for it. */
extern const rx_sync rx_single_copy_sync;

#endif
