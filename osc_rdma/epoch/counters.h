/* Notification counters, as their owner and the collective call see them. memory/state.h says where
 * they lie, and a route's `notify` raises them. */
#ifndef RX_EPOCH_COUNTERS_H
#define RX_EPOCH_COUNTERS_H

#include "epoch/state.h"
#include "window/call.h"

/* How many a rank has. */
int rx_counters_count(const rx_window *win, int rank);

/* A call that sets, reads, resets or awaits them. Its index has been checked. */
rx_status rx_counters_run(const rx_call *call);

#endif
