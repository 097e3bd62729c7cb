/* The epochs' part in the end of a window. */
#ifndef RX_EPOCH_ENDING_H
#define RX_EPOCH_ENDING_H

#include "window/window.h"

/* Closes the epochs that are open, or refuses the call. */
rx_status rx_epochs_close(rx_window *win);

/* Collective: after it no rank works on the window. */
void rx_epochs_part(rx_window *win);

/* MPI_Finalize's part: completes what a program has left under way. Later its targets may be gone,
 * and btl/tcp would then end the process. */
void rx_epochs_finish_all(void);

void rx_epochs_release(rx_window *win);

#endif
