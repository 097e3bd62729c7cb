/* Registering a new window's memory, if the selected network asks for it: see
 * memory/registration.h. */
#ifndef RX_SETUP_REGISTER_H
#define RX_SETUP_REGISTER_H

#include "setup/context.h"

/* Writes this rank's two keys. Returns false if the network refuses device memory, and the window
 * should be tried without it. */
bool rx_register_window(rx_setup *self, unsigned char *keys);

/* Has all ranks try again with messages, or fails the window if the settings rule those out. */
void rx_register_failed(rx_setup *self, const char *what);

#endif
