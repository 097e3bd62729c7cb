/* Finds the provider and the card that the host's MTL has. The MTL does not tell, so this asks
 * libfabric as the MTL did, and has the host choose among the cards again. */
#ifndef RX_NET_OFI_PROVIDER_H
#define RX_NET_OFI_PROVIDER_H

#include "net/ofi/library.h"

/* With messages, and with those of FI_RMA, FI_ATOMIC and FI_HMEM that are wanted and that it has.
 * To be freed by fi_freeinfo. NULL if there is none. */
struct fi_info *rx_ofi_find_provider(uint64_t wanted);

#endif
