/* The target's end of the message route. Everything here runs in callbacks, and never waits. */
#ifndef RX_ROUTE_MESSAGE_TARGET_H
#define RX_ROUTE_MESSAGE_TARGET_H

#include "window/peer.h"

/* The consumer of a wire's requests. */
bool rx_message_serve(void *context, const void *message, size_t length);

/* Lets the peer's next MPI_Win_start go on, whether or not that has arrived yet. */
void rx_message_post(rx_peer *peer);

#endif
