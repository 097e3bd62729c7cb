/* Post, start, complete and wait. `unchecked` is MPI_MODE_NOCHECK. */
#ifndef RX_EPOCH_PSCW_H
#define RX_EPOCH_PSCW_H

#include "window/window.h"

rx_status rx_win_post(rx_window *win, ompi_group_t *group, bool unchecked);
rx_status rx_win_start(rx_window *win, ompi_group_t *group, bool unchecked);
rx_status rx_win_complete(rx_window *win);
rx_status rx_win_wait(rx_window *win);
rx_status rx_win_test(rx_window *win, int *flag);

#endif
