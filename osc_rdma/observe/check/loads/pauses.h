/* Finding races between a process's threads, by pausing one of them.
 *
 * Threads synchronise in ways that a plug-in cannot see. But one that is paused signals nobody, so
 * whatever the others do meanwhile has no order with its access or its call. A pause therefore
 * shows real races only. Each place in the program pauses once, while a budget of time lasts, and
 * only in a program that has asked MPI for threads. */
#ifndef RX_OBSERVE_CHECK_LOADS_PAUSES_H
#define RX_OBSERVE_CHECK_LOADS_PAUSES_H

#include "observe/check/loads/hit.h"

void rx_pauses_start(void);
void rx_pauses_stop(void);

/* In a signal handler: holds this thread at its access, unless another is being held. */
void rx_pause_at_access(const rx_hit *hit);

/* Gives the access at which a thread is being held, if there is one. */
bool rx_paused_access(rx_hit *hit);

/* Called without the mutex, before a call that may complete operations or bring order from another
 * process. The pause ends early once another thread is held at an access. */
void rx_pause_before_call(void);

#endif
