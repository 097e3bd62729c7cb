/* UCP as an RMA network. */
#ifndef RX_NET_UCP_RMA_H
#define RX_NET_UCP_RMA_H

#include "net/rma.h"

/* Once the worker has started. NULL unless the NIC does at least the transfers. */
rx_rma *rx_ucp_describe(rx_offload offload);

#endif
