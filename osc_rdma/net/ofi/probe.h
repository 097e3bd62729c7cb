/* Finds out what a provider's card does without its target. Its progress mode does not tell. */
#ifndef RX_NET_OFI_PROBE_H
#define RX_NET_OFI_PROBE_H

#include "net/ofi/port.h"
#include "net/rma.h"

rx_offload rx_ofi_probe(const rx_ofi_port *own);

/* For a provider on which we have no port: whether its atomics are seen to need their target. */
bool rx_ofi_probe_emulation(struct fi_info *info);

#endif
