/* The trace of the MPI calls of a window that is created while the level asks for it. */
#ifndef RX_OBSERVE_TRACE_H
#define RX_OBSERVE_TRACE_H

#include "window/window.h"

void rx_trace_install(rx_window *win);

#endif
