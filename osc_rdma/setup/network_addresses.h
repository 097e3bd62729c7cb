/* Exchanging the addresses of a carrier that Open MPI does not know. */
#ifndef RX_SETUP_NETWORK_ADDRESSES_H
#define RX_SETUP_NETWORK_ADDRESSES_H

#include "setup/context.h"

/* Collective. Does nothing if all ranks have them. */
rx_status rx_network_addresses_exchange(rx_setup *self);

#endif
