/* The progress thread, which serves peers while the program computes. */
#ifndef RX_HOST_THREAD_H
#define RX_HOST_THREAD_H

#include "core/mutex.h"

extern __attribute__((visibility("hidden"))) struct rx_thread_signs {
    _Atomic bool polled;  /* some thread has called progress */
    _Atomic bool traffic; /* a message has come */
    _Atomic bool backlog; /* work is left that no socket will announce */
} rx_thread_signs;

extern rx_word rx_thread_polls;

/* Makes the host safe for a second thread. Only before its PML starts. */
void rx_thread_allow(void);

/* The thread runs while any window holds it. Holding fails if it cannot start. A window
 * whose peers all reach it `by_events` lets the thread sleep on the host's sockets. */
rx_status rx_thread_hold(bool by_events);
void rx_thread_release(bool by_events);

/* Looks first, so that threads that poll share the line and do not pass it around. */
RX_INLINE void rx_thread_note(_Atomic bool *sign)
{
    if (!atomic_load_explicit(sign, memory_order_relaxed))
        atomic_store_explicit(sign, true, memory_order_relaxed);
}

#endif
