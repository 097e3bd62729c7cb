/* Whether an operation goes directly to the network, or into an offer.
 *
 * A few small operations are soonest done directly, and large blocks always are. So each peer has a
 * small budget of network operations from one flush to the next, and what exceeds it is batched.
 *
 * On a network that finishes its operations in order, only one peer at a time has any that went
 * directly. Otherwise a flush of one rank would wait for another that is not in MPI. */
#ifndef RX_ROUTE_RDMA_CHOICE_H
#define RX_ROUTE_RDMA_CHOICE_H

#include "route/rdma/offer.h"

/* Whether the operation should go into an offer. If not, it is charged to the budget. */
bool rx_offer_pays(rx_offers *offers, const rx_op *op);

/* Whether a transfer to the peer would have to wait for those to another. While that holds, its
 * offers are not taken back either. */
bool rx_would_queue_behind_another(const rx_peer *peer);

/* After a flush. Programs repeat themselves, so one that has gone well beyond its budget gets none
 * until the next flush: its first operations would go directly only to wait for the offer. */
void rx_offers_renew_budget(rx_offers *offers);

#endif
