/* Our one progress callback, and waiting. */
#ifndef RX_HOST_PROGRESS_H
#define RX_HOST_PROGRESS_H

#include "host/clock.h"
#include "host/ompi.h"

extern rx_word rx_callback_passes;
extern rx_word rx_arrivals; /* of messages for any window */

/* The callback is registered while any window holds it. */
void rx_progress_hold(void);
void rx_progress_release(void);

/* One turn of a wait for another process. `*turns` starts at 0. Never from inside a callback. */
void rx_pause(unsigned *turns);

/* Calls progress, unless that was done a moment ago: with a network it costs a system call.
 * Where all that peers need of us comes as messages, the moment grows while none comes. Returns
 * whether it has been asked many times since, as in a tight loop. */
bool rx_poll_if_due(bool sees_requests);

/* The same at longer intervals, for calls that fill batches: progress sends them half empty. */
void rx_poll_if_overdue(void);

#endif
