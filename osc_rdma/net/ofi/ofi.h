/* libfabric, as an RMA network and as a carrier. It serves under pml/cm with mtl/ofi, and starts
 * with the first window that spans nodes. A build without libfabric has net/ofi/absent.c in place
 * of this folder. */
#ifndef RX_NET_OFI_OFI_H
#define RX_NET_OFI_OFI_H

#include "net/rma.h"
#include "net/send.h"

struct fi_info;

extern const rx_carrier rx_ofi_carrier;

typedef struct {
    bool is_allowed;
    bool is_named;      /* by the user, so that it serves under any PML, and on one node too */
    bool tries_devices; /* it asks the provider to reach device memory */
    rx_offload offload; /* what its NIC does by itself, if the user knows */
} rx_ofi_settings;

void rx_ofi_configure(rx_ofi_settings settings);

/* NULL unless it serves the group, with a NIC that does at least the transfers. */
rx_rma *rx_ofi_find_rma(ompi_group_t *group);

/* Whether the atomics of btl/ofi's provider, given by its fi_info, are known to need their target.
 */
bool rx_ofi_emulates_atomics(struct fi_info *info);

/* When MPI ends. */
void rx_ofi_forget(void);

#endif
