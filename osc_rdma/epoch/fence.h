/* MPI_Win_fence. */
#ifndef RX_EPOCH_FENCE_H
#define RX_EPOCH_FENCE_H

#include "window/window.h"

rx_status rx_win_fence(rx_window *win, bool last);

/* A barrier on the counters in the ranks' state, which needs no communicator. */
rx_status rx_barrier(rx_window *win);

#endif
