/* The windows of this process, by the id that its peers' messages carry. */
#ifndef RX_WINDOW_TABLE_H
#define RX_WINDOW_TABLE_H

#include "window/window.h"

/* Gives the window its id and number. False with no memory. */
bool rx_windows_add(rx_window *win);

/* After this no handler or deferred work touches the window. */
void rx_windows_remove(rx_window *win);

/* Finds a window for a handler, which then releases it. NULL if it is gone. */
rx_window *rx_windows_acquire(uint32_t id);

RX_INLINE void rx_windows_release(rx_window *win)
{
    rx_count(&win->users, -1);
}

/* The same for each window in turn: the first from a place on, which starts at 0. */
rx_window *rx_windows_acquire_next(uint32_t *place);

/* Only while no other thread makes or frees a window. */
void rx_windows_each(void (*function)(rx_window *));

/* Gives the next window the number 0 again. */
void rx_windows_renumber(void);

#endif
