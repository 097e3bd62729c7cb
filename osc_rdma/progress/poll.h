/* Our one progress callback, and the turns of all our waits. */
#ifndef RX_PROGRESS_POLL_H
#define RX_PROGRESS_POLL_H

#include "core/clock.h"
#include "host/ompi.h"
#include "progress/thread.h"
#include "progress/times.h"

extern rx_word rx_callback_passes;
extern rx_word rx_arrivals; /* of messages for any window */

/* Runs in one of RX_PASSES_BETWEEN_REQUEST_CHECKS passes of the callback, unless it is NULL. */
extern void (*rx_progress_now_and_then)(void);

/* The callback is registered while any window holds it. */
void rx_progress_hold(void);
void rx_progress_release(void);

/* One turn of a wait for another process. `*turns` starts at 0. Never from inside a callback. */
void rx_pause(unsigned *turns);

/* Polls one network, and none of the rest that Open MPI's progress runs. */
typedef int rx_poller(void);

/* The same turn for a wait that one network will end. The poller may be NULL. */
void rx_pause_for(rx_poller *network, unsigned *turns);

/* The same for a wait that a rank of this node will soon end. That may be waiting for our inbox. */
void rx_pause_briefly(unsigned *turns);

/* Serves peers without Open MPI's progress, which takes no longer than a local call. */
void rx_poll_own(void);

/* Calls progress, unless that was done a moment ago: with a network it costs a system call.
 * Where all that peers need of us comes as messages, the moment grows while none comes. Returns
 * whether it has been asked many times since, as in a tight loop. */
bool rx_poll_if_due(bool sees_requests);

/* The same at longer intervals, for calls that fill batches: progress sends them half empty. */
void rx_poll_if_overdue(void);

#endif
