/* What is checked when a window, or a region of it, begins and ends. */
#ifndef RX_OBSERVE_CHECK_LIFETIME_H
#define RX_OBSERVE_CHECK_LIFETIME_H

#include "observe/check/window.h"

void rx_check_promises(const rx_checked *window, const char *call);

/* Reports an epoch that is open when `call` ends the window. */
void rx_check_epochs_are_closed(const rx_checked *window, const char *call);

/* Reports if the window's own memory, or its region at an address, has been unmapped. */
void rx_check_is_mapped(const rx_checked *window, const char *call, uint64_t region);

#endif
