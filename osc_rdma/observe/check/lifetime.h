/* What is checked when a window, or a region of it, begins and ends. */
#ifndef RX_OBSERVE_CHECK_LIFETIME_H
#define RX_OBSERVE_CHECK_LIFETIME_H

#include "observe/check/window.h"

void rx_check_promises(const rx_checked *window, const char *call);

/* `call` ends the window. */
void rx_check_epochs_are_closed(const rx_checked *window, const char *call);

/* Of the window's own memory, or of its region at an address. */
void rx_check_is_mapped(const rx_checked *window, const char *call, uint64_t region);

#endif
