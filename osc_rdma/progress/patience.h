/* Decides when an origin rings its target's doorbell. Ringing a target that polls costs both a
 * system call, and not ringing one that computes costs the origin its time. The caller brings the
 * time, and locks it. */
#ifndef RX_PROGRESS_PATIENCE_H
#define RX_PROGRESS_PATIENCE_H

#include "core/base.h"

/* Who has sent an answer. */
typedef enum {
    RX_BY_PROGRAM,
    RX_BY_WATCHING_THREAD, /* which the request itself woke */
    RX_BY_RUNG_THREAD
} rx_server;

/* An origin's state for one target. It starts as all zeros. */
typedef struct {
    uint64_t since, due; /* of the wait for the next answer; 0 if there is none */
    uint32_t round_trip; /* to the target while it polls */
    uint8_t server;      /* an rx_server, of the last answer */
    uint8_t rings;       /* in this wait; it wraps */
} rx_patience;

/* Ends a wait. `bytes` are those that were under way, here and below. */
void rx_patience_answered(rx_patience *self, uint64_t now, rx_server server, uint64_t bytes);

/* Ends a wait that has needed no answer. */
RX_INLINE void rx_patience_rest(rx_patience *self)
{
    self->since = 0;
}

/* Begins a wait or goes on with it, and returns whether to ring now. */
bool rx_patience_is_over(rx_patience *self, uint64_t now, uint64_t bytes);

#endif
