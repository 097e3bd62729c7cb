/* Showing a window's MPI calls to those who observe them.
 *
 * A window that has an observer takes no shortcuts for its data calls, and gets entry points in
 * front of its others. So other windows pay nothing. Each observer passes a call on to the next. */
#ifndef RX_OBSERVE_EVENT_H
#define RX_OBSERVE_EVENT_H

#include "setup/module.h"

/* In the order in which they are given a call. */
typedef enum {
    RX_TRACER,
    RX_PROFILER,
    RX_CHECKER,
    RX_MARKER,
    RX_OBSERVER_COUNT
} rx_observer;

/* Gives a new window an observer, which returns what the call returns. */
void rx_observe(rx_window *win, rx_observer who, int (*function)(const rx_call *call));

/* Hands a call to the first observer. */
int rx_show(const rx_call *call);

/* Hands a call to the observers after `who`, and last to the window. */
int rx_pass_on(rx_observer who, const rx_call *call);

#endif
