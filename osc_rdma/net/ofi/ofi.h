/* libfabric, as an RMA network and as a carrier. It serves under pml/cm with mtl/ofi, and starts
 * with the first window that spans nodes. A build without libfabric has net/ofi/absent.c in place
 * of this folder. */
#ifndef RX_NET_OFI_OFI_H
#define RX_NET_OFI_OFI_H

#include "net/rma.h"
#include "net/send.h"

extern const rx_carrier rx_ofi_carrier;

/* What its card does by itself, if the user knows; and whether to use it within one node too. */
void rx_ofi_configure(bool is_allowed, rx_offload offload, bool on_one_node);

/* NULL unless it serves the group, with a card that does at least the transfers. */
rx_rma *rx_ofi_find_rma(ompi_group_t *group);

/* When MPI ends. */
void rx_ofi_forget(void);

#endif
