/* Calls that are wrong: explaining why one is refused, or carrying it out all the same. */
#ifndef RX_WINDOW_REFUSAL_H
#define RX_WINDOW_REFUSAL_H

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
    /* Test programs that handle errors expect one for these calls. So they are tolerated only under
     * the fatal error handler. */
    RX_LOOSE_NO_EPOCH,
    RX_LOOSE_LOCK_AND_START,
    RX_LOOSE_FREE,
    RX_LOOSE_SWAP,
    RX_LOOSE_COUNT
} rx_loose;

/* Whether to carry out such a call. If so, it says what it does, once for each kind and process. */
__attribute__((cold)) bool rx_tolerate(const rx_window *win, rx_loose kind, const char *call);

#endif
