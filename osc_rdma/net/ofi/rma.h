/* libfabric as an RMA network. */
#ifndef RX_NET_OFI_RMA_H
#define RX_NET_OFI_RMA_H

#include "net/rma.h"

/* NULL unless the NIC does at least the transfers. */
rx_rma *rx_ofi_describe(rx_offload offload);

#endif
