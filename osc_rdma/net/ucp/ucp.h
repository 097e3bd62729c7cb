/* UCP, as an RMA network and as a carrier. It serves under pml/ucx, and starts with the first
 * window that spans nodes. A build without UCX has net/ucp/absent.c in place of this folder. */
#ifndef RX_NET_UCP_UCP_H
#define RX_NET_UCP_UCP_H

#include "net/rma.h"
#include "net/send.h"

extern const rx_carrier rx_ucp_carrier;

/* Whether this build has it. */
extern const bool rx_ucp_is_built;

/* What its NIC does by itself, if the user knows; and whether to use it within one node too. */
void rx_ucp_configure(rx_offload offload, bool on_one_node);

/* NULL unless it serves the group, with a NIC that does at least the transfers. */
rx_rma *rx_ucp_find_rma(ompi_group_t *group);

/* When MPI ends. */
void rx_ucp_forget(void);

#endif
