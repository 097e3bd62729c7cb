/* Answers that are stuck at a target which has left MPI. The origin takes them from the target's
 * stash, so each of those arrives twice. */
#ifndef RX_ROUTE_RDMA_STUCK_H
#define RX_ROUTE_RDMA_STUCK_H

#include "route/rdma/offer.h"

/* Takes in an answer, whichever way it came. */
rx_status rx_offers_receive_answer(rx_offers *self, uint32_t number, const void *message,
                                   size_t length);

/* Takes in the answer to an offer that fetches `reply` bytes, if the stash has it. */
rx_status rx_offers_fetch_answer(rx_offers *self, uint32_t number, uint32_t reply, bool *found);

#endif
