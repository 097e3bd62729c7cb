/* What the component tells those who observe it: the report, the trace, the profile and the
 * checker. */
#ifndef RX_OBSERVE_OBSERVERS_H
#define RX_OBSERVE_OBSERVERS_H

#include "window/window.h"

/* Before a window is made, with the program's memory if it has any. */
void rx_observers_creating(const void *base, size_t size);

/* `call` has made a window, which has its entry points. Gives the address at which the program is
 * to have its memory. */
uint64_t rx_observers_add(rx_window *win, const char *call);

/* At the start of MPI_Win_free. */
void rx_observers_freeing(rx_window *win);

/* For a window that is about to go. */
void rx_observers_remove(rx_window *win);

#endif
