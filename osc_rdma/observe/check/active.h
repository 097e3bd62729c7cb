/* Checking fence, post, start, complete and wait. All are called without the checker's mutex. */
#ifndef RX_OBSERVE_CHECK_ACTIVE_H
#define RX_OBSERVE_CHECK_ACTIVE_H

#include "observe/check/window.h"

int rx_check_fence(rx_checked *window, const rx_call *call);

int rx_check_post(rx_checked *window, const rx_call *call);
int rx_check_start(rx_checked *window, const rx_call *call);
int rx_check_complete(rx_checked *window, const rx_call *call);

/* For MPI_Win_wait and MPI_Win_test. */
int rx_check_wait(rx_checked *window, const rx_call *call);

/* Ends a fence epoch before a call that opens another kind, as the window itself does. */
void rx_check_leave_fence(rx_checked *window);

#endif
