/* Info keys: the user's hints, and what MPI_Win_get_info shows. */
#ifndef RX_SETUP_HINTS_H
#define RX_SETUP_HINTS_H

#include "setup/params.h"
#include "window/window.h"

/* Reads the hints into the window, and what they ask of set-up into the parameters. */
rx_status rx_hints_read(rx_window *win, rx_params *params);

/* Makes MPI_Win_get_info show the hints in force, and the facts of setup/facts.h. */
void rx_hints_publish(rx_window *win);

#endif
