/* Messages as UCP's active messages: the functions of its carrier. */
#ifndef RX_NET_UCP_SEND_H
#define RX_NET_UCP_SEND_H

#include "net/send.h"

rx_status rx_ucp_listen(rx_listener *listener, ompi_communicator_t *comm, rx_receiver *receiver);
void rx_ucp_stop_listening(rx_listener *listener);
void rx_ucp_connect(rx_connection *connection, const rx_listener *listener);
bool rx_ucp_send(rx_outgoing *outgoing);

/* When the worker has stopped. */
void rx_ucp_forget_receiver(void);

#endif
