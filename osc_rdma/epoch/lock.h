/* MPI_Win_lock and MPI_Win_unlock. `unchecked` is MPI_MODE_NOCHECK. */
#ifndef RX_EPOCH_LOCK_H
#define RX_EPOCH_LOCK_H

#include "window/window.h"

rx_status rx_win_lock(rx_window *win, int rank, bool exclusive, bool unchecked);
rx_status rx_win_unlock(rx_window *win, int rank);

#endif
