/* A function that runs on a stack of its own, so that it can be left where it would wait and be
 * taken up there later, by any thread. Code that waits thus also serves calls that must not. */
#ifndef RX_CORE_FIBER_H
#define RX_CORE_FIBER_H

#include "core/base.h"

typedef struct rx_fiber rx_fiber;

/* It starts with the first resume. NULL with no memory. */
rx_fiber *rx_fiber_new(void (*body)(void *), void *argument);

/* Runs the body until it yields or returns. If it has returned, this gives true and the fiber is
 * gone. One thread at a time. */
bool rx_fiber_resume(rx_fiber *fiber);

bool rx_fiber_is_running(void);

/* Goes back to the caller of the resume. The fiber must hold no mutex. */
void rx_fiber_yield(void);

/* Frees the spare stack. */
void rx_fiber_trim(void);

#endif
