/* Carrying out one of our own batches by RDMA, in its target's place. */
#ifndef RX_ROUTE_RDMA_REPLAY_H
#define RX_ROUTE_RDMA_REPLAY_H

#include "route/batch/channel.h"

/* It is complete on return, with its fetched bytes in `reply`. RX_ERR_RANGE means that the peer has
 * detached memory of a record, and any other error has broken the window. */
rx_status rx_replay(rx_channel *channel, const rx_batch *batch, rx_effort effort,
                    unsigned char *reply);

/* About how many nanoseconds rx_replay would take. */
uint64_t rx_replay_estimate(const rx_batch *batch, rx_effort effort);

#endif
