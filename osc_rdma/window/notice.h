/* Notices: what the ranks of a window tell each other through the PML, apart from their operations.
 * They work in a broken window, and need no rank's state to be registered. Only windows that use an
 * RMA network, or whose messages go through the PML, have them. */
#ifndef RX_WINDOW_NOTICE_H
#define RX_WINDOW_NOTICE_H

#include "window/window.h"

rx_status rx_notices_start(rx_window *win, ompi_communicator_t *comm);
void rx_notices_stop(rx_window *win);

/* Sets the alarm in the state of every other rank. Safe in callbacks. */
void rx_notices_alarm(rx_window *win);

/* The last barrier, after which no alarm is raised. It also outlasts every message that is counted
 * in `unreceived`, since one that is left in the PML can upset the next communicator with the same
 * number. */
void rx_notices_meet(rx_window *win);

#endif
