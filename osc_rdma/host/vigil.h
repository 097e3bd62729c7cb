/* Tells whether the program is waiting, or only passes through the host's progress, as with an
 * MPI_Iprobe between its computations. Only in a wait may a pass poll a network more than once:
 * otherwise it would take that time from the program. */
#ifndef RX_HOST_VIGIL_H
#define RX_HOST_VIGIL_H

#include "core/mutex.h"

extern rx_word rx_pauses; /* turns of our own waits that ran the host's progress */

/* One for each poller. These are statistics, which racing threads may get wrong. */
typedef struct {
    rx_word pauses, left, score;
} rx_vigil;

/* When the poller's turn has come. Returns whether the program is waiting. */
bool rx_vigil_enter(rx_vigil *vigil);

/* When its work in this pass is done. */
void rx_vigil_leave(rx_vigil *vigil);

#endif
