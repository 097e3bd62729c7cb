/* Operations that go directly to the network, and so need nothing of their target. These are as in
 * route/table.h. An accumulate needs the update lock, and is complete on return. */
#ifndef RX_ROUTE_RDMA_DIRECT_H
#define RX_ROUTE_RDMA_DIRECT_H

#include "route/state.h"

rx_status rx_direct_rdma_submit(rx_peer *peer, const rx_op *op);
rx_status rx_direct_rdma_push(rx_peer *peer, rx_level level);
rx_status rx_direct_rdma_wait(rx_peer *peer, rx_level level);
bool rx_direct_rdma_is_idle(rx_peer *peer);

/* A remote flush that obeys an attempt, which may be NULL. */
rx_status rx_direct_rdma_flush(rx_peer *peer, const rx_attempt *attempt);

/* Raises a notification counter, once the transfers so far have landed. */
rx_status rx_direct_rdma_notify(rx_peer *peer, uint32_t index, const rx_attempt *attempt);

#endif
