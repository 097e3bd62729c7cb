/* TCP connections of our own, as a carrier. They take the place of btl/tcp between nodes, since the
 * progress thread cannot enter that. The BTLs still carry what goes to this node, and what has no
 * connection. */
#ifndef RX_NET_TCP_TCP_H
#define RX_NET_TCP_TCP_H

#include "net/send.h"

extern const rx_carrier rx_tcp_carrier;

/* Whether the user allows it. */
void rx_tcp_configure(bool is_allowed);

/* When MPI ends. */
void rx_tcp_forget(void);

#endif
