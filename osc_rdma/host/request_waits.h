/* Timing the program's MPI_Wait and its relatives, where they wait for a request of ours. */
#ifndef RX_HOST_REQUEST_WAITS_H
#define RX_HOST_REQUEST_WAITS_H

#include "host/request.h"

/* `request` is the first of those waited for that was ours and incomplete. Its window may be gone.
 */
typedef void rx_wait_listener(const char *call, rx_request_facts request, uint64_t began);

/* NULL stops it. Only while no other thread is in MPI. */
void rx_request_waits_watch(rx_wait_listener *wanted);

#endif
