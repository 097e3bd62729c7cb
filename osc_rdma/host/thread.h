/* The progress thread, which serves peers while the program computes. */
#ifndef RX_HOST_THREAD_H
#define RX_HOST_THREAD_H

#include "core/mutex.h"
#include "host/ompi.h"

extern __attribute__((visibility("hidden"))) struct rx_thread_signs {
    _Atomic bool polled;  /* some thread has called progress */
    _Atomic bool traffic; /* a message has come */
    _Atomic bool backlog; /* work is left that no socket will announce */
} rx_thread_signs;

extern rx_word rx_thread_polls;

/* Makes the host safe for a second thread. Only before its PML starts. */
void rx_thread_allow(void);

/* How a window's peers reach this process. */
typedef enum {
    RX_BY_POLLING = 1, /* a network's progress function, or an inbox */
    RX_BY_EVENTS = 2,
    RX_BY_PML = 4
} rx_reach;

/* Polls one network, and none of the rest that the host's progress runs. */
typedef int rx_poller(void);

/* Has the thread call a function from now on. NULL stands for a network that moves with the host's
 * event loop. Returns which of the two it was. */
rx_reach rx_thread_watch(rx_poller *progress);

/* The thread runs while any window holds it. Holding fails if it cannot start. `reach` is a set. */
rx_status rx_thread_hold(unsigned reach);
void rx_thread_release(unsigned reach);

/* When MPI ends, and the networks with it. */
void rx_thread_forget(void);

/* Looks first, so that threads that poll share the line and do not pass it around. */
RX_INLINE void rx_thread_note(_Atomic bool *sign)
{
    if (!atomic_load_explicit(sign, memory_order_relaxed))
        atomic_store_explicit(sign, true, memory_order_relaxed);
}

#endif
