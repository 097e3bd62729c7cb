/* Finds the provider and the NIC that Open MPI's MTL has. The MTL does not tell, so this asks
 * libfabric as the MTL did, and has Open MPI choose among the NICs again. */
#ifndef RX_NET_OFI_PROVIDER_H
#define RX_NET_OFI_PROVIDER_H

#include "net/ofi/library.h"

/* Gives the provider with messages, and with as many of the `wanted` FI_RMA, FI_ATOMIC and FI_HMEM
 * as it has. The caller frees it by fi_freeinfo. NULL if there is none. */
struct fi_info *rx_ofi_find_provider(uint64_t wanted);

#endif
