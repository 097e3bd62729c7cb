/* The first exchange: sizes, hints, nodes and networks. */
#ifndef RX_SETUP_HELLO_H
#define RX_SETUP_HELLO_H

#include "setup/context.h"

/* Leaves `hellos` for the caller to free. */
rx_status rx_exchange_hellos(rx_setup *self);

#endif
