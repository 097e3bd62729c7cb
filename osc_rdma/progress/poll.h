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

/* As rx_pause, for a wait that one network will end. The poller may be NULL. */
void rx_pause_for(rx_poller *network, unsigned *turns);

/* As rx_pause, for a wait that a rank of this node will soon end. It serves our inbox, since that
 * rank may be waiting for us in turn. */
void rx_pause_briefly(unsigned *turns);

/* Serves peers without Open MPI's progress, which takes no longer than a local call. */
void rx_poll_own(void);

/* Calls progress, unless that was done very recently, since with a network it costs a system call.
 * With `sees_requests`, all that peers need of us comes as messages, and the interval grows while
 * none comes. Returns whether it has been asked many times in the interval, as in a tight loop. */
bool rx_poll_if_due(bool sees_requests);

/* As rx_poll_if_due at longer intervals. It is for calls that fill batches, which progress would
 * send half empty. */
void rx_poll_if_overdue(void);

#endif
