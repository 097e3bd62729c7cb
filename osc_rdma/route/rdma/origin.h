/* The origin's end of offers: making them, and taking in their answers. */
#ifndef RX_ROUTE_RDMA_ORIGIN_H
#define RX_ROUTE_RDMA_ORIGIN_H

#include "route/rdma/offer.h"

/* NULL with no memory. The caller sets the consumer of the incoming stream. */
rx_offers *rx_offers_new(rx_peer *peer);
void rx_offers_delete(rx_offers *self);

rx_status rx_offers_submit(rx_offers *self, const rx_op *op);

/* Has the operation's notification follow the offers that are not finished yet. */
rx_status rx_offers_notify(rx_offers *self, const rx_op *op);

/* The two halves of a flush. */
void rx_offers_push(rx_offers *self, rx_level level);
rx_status rx_offers_reach(rx_offers *self, rx_level level);

/* Waits for the answers to offers that were taken back too, which needs the peer. */
void rx_offers_await_answers(rx_offers *self);

#endif
