/* What the component tells those who observe it: the report, the trace, the profile and the
 * checker. */
#ifndef RX_OBSERVE_OBSERVERS_H
#define RX_OBSERVE_OBSERVERS_H

#include "window/window.h"

/* When the component starts, and when it ends. */
void rx_observers_start(void);
void rx_observers_stop(void);

/* `call` has made a window, which has its entry points. */
void rx_observers_add(rx_window *win, const char *call);

/* For a window that is about to go. */
void rx_observers_remove(rx_window *win);

#endif
