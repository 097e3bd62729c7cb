/* Finds the provider and the NIC that Open MPI's MTL has. The MTL does not tell, so this asks
 * libfabric as the MTL did, and has Open MPI choose among the NICs again. */
#ifndef RX_NET_OFI_PROVIDER_H
#define RX_NET_OFI_PROVIDER_H

#include "net/ofi/library.h"

/* With messages, and with those of FI_RMA, FI_ATOMIC and FI_HMEM that are wanted and that it has.
 * To be freed by fi_freeinfo. NULL if there is none. */
struct fi_info *rx_ofi_find_provider(uint64_t wanted);

#endif
