/* What the end of a window, or of MPI, does to its epochs. */
#ifndef RX_EPOCH_ENDING_H
#define RX_EPOCH_ENDING_H

#include "window/window.h"

/* Closes the epochs that are open, or refuses the call. */
rx_status rx_epochs_close(rx_window *win);

/* For MPI_Finalize: completes what a program has left under way. Later its targets may be gone,
 * and btl/tcp would then end the process. */
void rx_epochs_finish_all(void);

void rx_epochs_release(rx_window *win);

#endif
