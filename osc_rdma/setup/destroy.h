/* Taking a window down. */
#ifndef RX_SETUP_DESTROY_H
#define RX_SETUP_DESTROY_H

#include "window/window.h"

/* Collective, for MPI_Win_free: after it no rank works on the window. */
void rx_window_quiesce(rx_window *win);

/* Frees a window that is quiet, or whose creation has failed. One on the rdma route that has lost a
 * rank keeps its memory, since nothing shows when the others are done with it. */
void rx_window_destroy(rx_window *win);

/* The end of MPI frees the windows that are left, in any state and each rank by itself. One that a
 * transport still works on keeps its memory. */
void rx_window_abandon(rx_window *win);

/* Releases the routes, memory, registrations and control messages, so that set-up can try again. */
void rx_window_undo(rx_window *win);

#endif
