/* What Open MPI's own use of libfabric tells about ours. */
#ifndef RX_HOST_FABRIC_H
#define RX_HOST_FABRIC_H

#include "core/base.h"

struct fi_info;

/* Whether the user's lists allow the MTL a provider, such as "verbs;ofi_rxm". */
bool rx_ompi_allows_provider(const char *name);

/* Gives the entry whose NIC Open MPI assigns to this process, among those from `first` on that have
 * the same provider. */
struct fi_info *rx_ompi_choose_nic(struct fi_info *first);

#endif
