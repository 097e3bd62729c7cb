/* Exchanging the addresses of a carrier that the host does not know. */
#ifndef RX_SETUP_INTRODUCE_H
#define RX_SETUP_INTRODUCE_H

#include "setup/context.h"

/* Collective. Does nothing if all ranks have them. */
rx_status rx_introduce(rx_setup *self);

/* When MPI ends, after the networks. */
void rx_introductions_forget(void);

#endif
