/* Lets the progress thread sleep for as long as the program polls. The program's own passes keep
 * putting off a timer, which costs far less than waking the thread to look. */
#ifndef RX_HOST_WATCHDOG_H
#define RX_HOST_WATCHDOG_H

#include "core/base.h"

extern __attribute__((visibility("hidden"))) _Atomic bool rx_watchdog_is_set;

/* For each pass of the host's progress, while it is set. */
void rx_watchdog_feed(uint64_t now);

/* Sleeps until the passes have stopped, or `bell` can be read. False if it has not slept. */
bool rx_watchdog_await(int bell);

/* When MPI ends. */
void rx_watchdog_forget(void);

#endif
