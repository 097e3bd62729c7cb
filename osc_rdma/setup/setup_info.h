/* The first exchange: sizes, hints, nodes and networks. */
#ifndef RX_SETUP_SETUP_INFO_H
#define RX_SETUP_SETUP_INFO_H

#include "setup/context.h"

/* Leaves `setup_infos` for the caller to free. */
rx_status rx_exchange_setup_infos(rx_setup *self);

#endif
