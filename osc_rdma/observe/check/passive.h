/* Checking locks and flushes. All are called without the checker's mutex. */
#ifndef RX_OBSERVE_CHECK_PASSIVE_H
#define RX_OBSERVE_CHECK_PASSIVE_H

#include "observe/check/window.h"

/* Each is for the call on one rank and that on all. */
int rx_check_lock(rx_checked *window, const rx_call *call);
int rx_check_unlock(rx_checked *window, const rx_call *call);
int rx_check_flush(rx_checked *window, const rx_call *call);

int rx_check_sync(rx_checked *window, const rx_call *call);

#endif
