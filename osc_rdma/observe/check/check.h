/* The checking mode, as the component sees it. Each function does nothing while it is off. */
#ifndef RX_OBSERVE_CHECK_CHECK_H
#define RX_OBSERVE_CHECK_CHECK_H

#include "window/window.h"

/* At the end of MPI_Init, and in MPI_Finalize. Both are collective. */
void rx_check_begin(void);
void rx_check_end(void);

/* Whether a new window is the checker's own, which nobody observes. */
bool rx_check_owns_new_window(void);

/* Called before a window is made over the program's memory, or a region attached. */
void rx_check_exposing(const void *base, size_t size);

/* Called once a window is made. Gives the address at which the program is to have its memory. */
uint64_t rx_check_install(rx_window *win, const char *call);

/* Before MPI_Win_free closes the window's epochs, and collectively once it has. */
void rx_check_closing(rx_window *win);
void rx_check_closed(rx_window *win);

#endif
