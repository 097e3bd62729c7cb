/* The single-copy route, to the private memory of a rank on this node: batches go to its inbox,
 * and bulk data straight through the kernel. */
#ifndef RX_ROUTE_SINGLE_COPY_H
#define RX_ROUTE_SINGLE_COPY_H

#include "route/route.h"

extern const rx_route rx_single_copy_route;

#endif
