/* Creating a window, in three exchanges on the user's communicator. */
#ifndef RX_SETUP_CREATE_H
#define RX_SETUP_CREATE_H

#include "setup/params.h"
#include "window/window.h"

/* Collective: all ranks get a window, or all get the error. */
rx_status rx_window_create(ompi_win_t *ompi_win, rx_params *params, rx_window **made);

#endif
