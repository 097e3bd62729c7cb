/* Messages over the BTLs that the PML sends with, on a tag of our own. */
#ifndef RX_NET_BTL_SEND_H
#define RX_NET_BTL_SEND_H

#include "net/send.h"

extern const rx_carrier rx_btl_carrier;

/* The limit of a message, if the group has other nodes and btl/tcp would carry ours to them.
 * Otherwise 0. */
size_t rx_btl_tcp_limit(ompi_group_t *group);

/* Sends by a BTL, for a connection that belongs to another carrier. */
bool rx_btl_send_in_group(rx_outgoing *outgoing, ompi_group_t *group);

#endif
