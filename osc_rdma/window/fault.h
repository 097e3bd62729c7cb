/* Errors that happen after their call has returned, and are kept for the next synchronisation.
 *
 * A transport failure breaks the window for good. Every wait then ends with an error, and an alarm
 * tells the other ranks so that theirs end too. */
#ifndef RX_WINDOW_FAULT_H
#define RX_WINDOW_FAULT_H

#include "window/refusal.h"

/* Both are safe in callbacks, and return the error. */
rx_status rx_window_break(rx_window *win, int peer, rx_status status);
rx_status rx_window_refused(rx_window *win, int peer, rx_status status);

rx_status rx_window_report(rx_window *win, const char *call, rx_status status);

/* How every synchronisation call ends: its own status, or else a stored error. */
RX_INLINE rx_status rx_window_conclude(rx_window *win, const char *call, rx_status status)
{
    if (RX_LIKELY(!status && !atomic_load_explicit(&win->fault.pending, memory_order_relaxed)))
        return RX_OK;
    return rx_window_report(win, call, status);
}

rx_status rx_window_end_call_slowly(rx_window *win, rx_word *ticks, const char *call,
                                    rx_status status);

/* Polls if that is due, and concludes a call. It makes one function call at most, so it needs no
 * stack frame. */
RX_INLINE rx_status rx_window_end_call(rx_window *win, rx_word *ticks, const char *call,
                                       rx_status status)
{
    if (RX_LIKELY(rx_tally(ticks, 1) & win->poll_mask && !status &&
                  !atomic_load_explicit(&win->fault.pending, memory_order_relaxed)))
        return RX_OK;
    return rx_window_end_call_slowly(win, ticks, call, status);
}

/* Looks for another rank's alarm, and returns the error that has broken the window, if any. */
rx_status rx_window_listen(rx_window *win);

/* Tells the other ranks of a broken window, unless it was one of them that told us. */
void rx_window_raise_alarm(rx_window *win);

#endif
