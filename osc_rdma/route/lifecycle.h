/* Starting and stopping all the routes that a window uses. */
#ifndef RX_ROUTE_LIFECYCLE_H
#define RX_ROUTE_LIFECYCLE_H

#include "route/state.h"

rx_status rx_routes_start(rx_window *win);

/* Sets the alarm in every rank's state, for a window that has no control messages. */
void rx_routes_alarm(rx_window *win);

/* Waits until no transport still works for the window. */
void rx_routes_drain(rx_window *win);

/* As rx_routes_drain when MPI ends, and peers may have gone. It gives up after a while and returns
 * false; the transports and the backlogs then still refer to the window's peers and memory. */
bool rx_routes_wind_down(rx_window *win);

/* Ends all polling, and frees nothing that a transport may refer to. */
void rx_routes_stop_polling(rx_window *win);

/* Ends all polling, and frees all. It may also follow a start that has failed, or none. */
void rx_routes_stop(rx_window *win);

#endif
