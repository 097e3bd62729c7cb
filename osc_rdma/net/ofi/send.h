/* Messages over libfabric: the functions of its carrier. */
#ifndef RX_NET_OFI_SEND_H
#define RX_NET_OFI_SEND_H

#include "net/send.h"

/* Posts the receives, before anybody knows the port. Gives libfabric's code. */
int rx_ofi_start_receiving(void);
/* rx_ofi_stop_receiving comes before the port closes, and rx_ofi_forget_receives after. */
void rx_ofi_stop_receiving(void);
void rx_ofi_forget_receives(void);

/* Posts again the receives that the provider had no room for. Under the lock. */
void rx_ofi_replenish(void);

rx_status rx_ofi_listen(rx_listener *listener, ompi_communicator_t *comm, rx_receiver *receiver);
void rx_ofi_connect(rx_connection *connection, const rx_listener *listener);
bool rx_ofi_send(rx_outgoing *outgoing);

#endif
