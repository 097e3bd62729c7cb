/* The trace of a window's MPI calls. It stands in front of the entry points of a window that is
 * created while the level asks for it, so other windows pay nothing. */
#ifndef RX_OBSERVE_TRACE_H
#define RX_OBSERVE_TRACE_H

#include "window/window.h"

void rx_trace_install(rx_window *win);

#endif
