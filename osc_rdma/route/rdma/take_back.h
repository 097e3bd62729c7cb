/* What an origin does when its offers find no answer: see route/rdma/offer.h. */
#ifndef RX_ROUTE_RDMA_TAKE_BACK_H
#define RX_ROUTE_RDMA_TAKE_BACK_H

#include "route/rdma/offer.h"

/* Takes one turn of a wait for the peer, or, if that has gone on for long enough, finishes all
 * batches so far without it. */
rx_status rx_offers_pause(rx_channel *channel, rx_waiter *waiter);

/* Checks with no wait whether rx_offers_pause would now go on without the peer. */
bool rx_offers_are_overdue(rx_offers *self);

/* Under the mutex: the oldest offer has been carried out. */
void rx_offers_settle(rx_offers *self);

/* Under the mutex: lets offers go out again if all have their answers. */
void rx_offers_review(rx_offers *self);

#endif
