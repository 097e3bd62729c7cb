/* Checking fence, post, start, complete and wait. Called outside. */
#ifndef RX_OBSERVE_CHECK_ACTIVE_H
#define RX_OBSERVE_CHECK_ACTIVE_H

#include "observe/check/window.h"

/* `*windows` is the list of all that are checked. */
int rx_check_fence(rx_checked *window, const rx_call *call);

int rx_check_post(rx_checked *window, const rx_call *call);
int rx_check_start(rx_checked *window, const rx_call *call);
int rx_check_complete(rx_checked *window, const rx_call *call);

/* MPI_Win_test too. */
int rx_check_wait(rx_checked *window, const rx_call *call);

/* Before a call that opens another kind of epoch, as the window itself does. */
void rx_check_leave_fence(rx_checked *window);

#endif
