/* What the progress thread may do for a window. */
#ifndef RX_SETUP_THREAD_H
#define RX_SETUP_THREAD_H

#include "setup/module.h"

/* Holds the thread if the window needs it. Once the window is ready. */
void rx_hire_thread(rx_window *win);

#endif
