/* Under Valgrind's memcheck, which sees no write by another process or by a NIC: results and
 * window memory count as initialised. */
#ifndef RX_OBSERVE_MEMCHECK_H
#define RX_OBSERVE_MEMCHECK_H

#include "window/window.h"

/* Does nothing in a program that does not run under Valgrind. */
void rx_memcheck_install(rx_window *win);

#endif
