/* Registering a new window's memory, if the selected network asks for it: see
 * memory/registration.h. */
#ifndef RX_SETUP_REGISTER_H
#define RX_SETUP_REGISTER_H

#include "setup/context.h"

/* Writes this rank's two keys. Returns false if the network refuses device memory, and the window
 * should be tried without it. */
bool rx_register_window(rx_setup *self, unsigned char *keys);

#endif
