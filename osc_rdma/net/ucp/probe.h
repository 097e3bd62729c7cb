/* Finding out what the NIC does by itself. UCP emulates the rest with messages, which need the
 * target, and does not say so. */
#ifndef RX_NET_UCP_PROBE_H
#define RX_NET_UCP_PROBE_H

#include "net/rma.h"

/* Never gives RX_OFFLOAD_UNKNOWN. Clears `*reports_failures` if the NIC does more on endpoints that
 * report none. */
rx_offload rx_ucp_probe(bool *reports_failures);

#endif
