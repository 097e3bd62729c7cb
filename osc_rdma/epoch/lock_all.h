/* MPI_Win_lock_all and MPI_Win_unlock_all. `unchecked` is MPI_MODE_NOCHECK. */
#ifndef RX_EPOCH_LOCK_ALL_H
#define RX_EPOCH_LOCK_ALL_H

#include "window/window.h"

rx_status rx_win_lock_all(rx_window *win, bool unchecked);
rx_status rx_win_unlock_all(rx_window *win);

/* The user now holds a pointer into the memory of a rank, which an open lock must cover. */
rx_status rx_epoch_cover(rx_window *win, int rank);

#endif
