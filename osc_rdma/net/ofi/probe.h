/* Finds out what a provider's NIC does without its target. Its progress mode does not tell. */
#ifndef RX_NET_OFI_PROBE_H
#define RX_NET_OFI_PROBE_H

#include "net/ofi/port.h"
#include "net/rma.h"

/* Gives RX_OFFLOAD_UNKNOWN if the ports for the trial cannot be opened. */
rx_offload rx_ofi_probe(struct fi_info *info);

#endif
