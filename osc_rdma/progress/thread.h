/* The progress thread, which serves peers while the program is outside MPI.
 *
 * It looks at the networks of progress/sources.h, and runs the deferred work that permits it. It
 * dozes on the doorbell alone while the program polls, since a thread that wakes for every message
 * would double a round trip. Once rung, it watches the networks until the program polls again. */
#ifndef RX_PROGRESS_THREAD_H
#define RX_PROGRESS_THREAD_H

#include "core/threads/biased.h"
#include "progress/pace.h"
#include "progress/patience.h"

extern rx_word rx_thread_polls;
extern __attribute__((visibility("hidden"))) _Atomic bool rx_thread_is_watching;
extern __attribute__((visibility("hidden"))) rx_launches rx_thread_launches;

typedef enum {
    RX_NEEDS_NO_THREAD,
    RX_NEEDS_SOURCES,
    RX_NEEDS_OMPI /* Open MPI's progress too, by the clock; only with MPI_THREAD_MULTIPLE */
} rx_thread_need;

/* The thread runs while any window holds it, and ends at its next tick after that. Holding fails,
 * and says so once, if it cannot start. */
bool rx_thread_hold(rx_thread_need need);
void rx_thread_release(rx_thread_need need);

/* When MPI ends, before the networks do. */
void rx_thread_stop(void);

/* Who is serving, for an answer that the caller sends now. */
rx_server rx_thread_server(void);

void rx_thread_stand_down_slowly(void);

/* Called when the program polls, so that the thread stops watching. If the thread has had to serve
 * lately, the next call to end hands the networks back to it. */
RX_INLINE void rx_thread_stand_down(void)
{
    if (RX_UNLIKELY(atomic_load_explicit(&rx_thread_is_watching, memory_order_relaxed) ||
                    rx_biased_flags() & RX_HAND_OVER ||
                    atomic_load_explicit(&rx_thread_launches.last, memory_order_relaxed)))
        rx_thread_stand_down_slowly();
}

/* The current call is about to begin a large operation, so the thread stands down as for a poll.
 * Returns whether an earlier one may still be under way, so that the call must launch in any case.
 */
bool rx_thread_step_aside(void);

/* The current call has begun a large operation. Once the call ends, the thread takes over at the
 * time that progress/pace.h gives. */
void rx_thread_launch(void);

void rx_thread_hand_over(void);

RX_INLINE void rx_thread_end_call(const bool *entered)
{
    rx_biased_leave(entered);
    if (RX_UNLIKELY(rx_biased_flags() & RX_HAND_OVER))
        rx_thread_hand_over();
}

/* As RX_EXCLUDE_THREAD, for a one-sided call, after which the program may compute. */
#define RX_IN_CALL()                                                                               \
    __attribute__((cleanup(rx_thread_end_call), unused)) const bool in_call = rx_biased_enter()

#endif
