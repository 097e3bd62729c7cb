/* The target's end of offers. It runs in callbacks, and never waits. */
#ifndef RX_ROUTE_RDMA_CLAIM_H
#define RX_ROUTE_RDMA_CLAIM_H

#include "route/rdma/offer.h"

/* The consumer of the incoming stream, given its rx_offers. */
bool rx_offer_serve(void *context, const void *message, size_t length);

#endif
