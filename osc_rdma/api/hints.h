/* Info keys: the user's hints, and our report of how a window is served. */
#ifndef RX_API_HINTS_H
#define RX_API_HINTS_H

#include "window/setup.h"

/* Reads the hints into the window, and what they ask of set-up into the wishes. */
rx_status rx_hints_read(rx_window *win, opal_info_t *info, rx_wishes *wishes);

/* Makes MPI_Win_get_info show the hints in force and the report. */
void rx_hints_publish(rx_window *win);

/* One of the published facts on how the window is served, from 0. False after the last. */
bool rx_hints_fact(const rx_window *win, int index, const char **name, const char **value);

#endif
