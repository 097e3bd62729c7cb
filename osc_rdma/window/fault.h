/* Errors: explaining those of a call, and keeping those that happen later for the next
 * synchronisation.
 *
 * A transport failure breaks the window for good. Every wait then ends with an error, and the
 * other ranks are told so that theirs end too. */
#ifndef RX_WINDOW_FAULT_H
#define RX_WINDOW_FAULT_H

#include "window/window.h"

/* Returns `status`, after printing the text and a remedy if the error ends the job or the user
 * asked. */
RX_PRINTF(4, 5)
__attribute__((cold)) rx_status rx_fail(const rx_window *win, rx_status status, const char *call,
                                        const char *format, ...);

/* Calls that MPI forbids, but that a stock component accepts and that can mean only one thing. */
typedef enum {
    RX_LOOSE_FLUSH,
    RX_LOOSE_FENCE,
    RX_LOOSE_AFTER_FENCE,
    RX_LOOSE_NESTED_LOCK,
    RX_LOOSE_NO_LOCKS,
    RX_LOOSE_DERIVED_ELEMENT,
    RX_LOOSE_MIXED_TYPES,
    /* Programs that handle errors test for these, and so still get them. */
    RX_LOOSE_NO_EPOCH,
    RX_LOOSE_LOCK_AND_START,
    RX_LOOSE_FREE,
    RX_LOOSE_SWAP,
    RX_LOOSE_COUNT
} rx_loose;

/* Whether to carry out such a call. If so, it says what it does, once for each kind and process. */
__attribute__((cold)) bool rx_tolerate(const rx_window *win, rx_loose kind, const char *call);

/* Both are safe in callbacks, and return the error. */
rx_status rx_window_break(rx_window *win, int peer, rx_status status);
rx_status rx_window_refused(rx_window *win, int peer, rx_status status);

rx_status rx_window_report(rx_window *win, const char *call, rx_status status);

/* How every synchronisation call ends: its own status, or else a stored error. */
RX_INLINE rx_status rx_window_conclude(rx_window *win, const char *call, rx_status status)
{
    if (RX_LIKELY(!status && !atomic_load_explicit(&win->troubled, memory_order_relaxed)))
        return RX_OK;
    return rx_window_report(win, call, status);
}

/* Looks for another rank's alarm, and returns the error that has broken the window, if any. */
rx_status rx_window_listen(rx_window *win);

/* Tells the other ranks of a broken window, unless the news came from one of them. */
void rx_window_raise_alarm(rx_window *win);

/* The last barrier of a window that has notices. */
void rx_window_meet(rx_window *win);

#endif
