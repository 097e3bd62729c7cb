/* The third exchange: addresses and remote keys, which make the directory. */
#ifndef RX_SETUP_ADDRESSES_H
#define RX_SETUP_ADDRESSES_H

#include "setup/context.h"

/* Completes this rank's record and sends it. Sets `*done` if every rank has its memory. If not, it
 * sets what the next attempt gives up. */
rx_status rx_exchange_addresses(rx_setup *self, rx_addresses *record, bool *done);

#endif
