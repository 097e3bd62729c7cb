/* Mutexes, which cost one branch in a program that has no threads. One is entered and left; "lock"
 * always means a lock word, as of MPI_Win_lock.
 *
 * No mutex is held over a wait or a call of progress. Where one is entered inside another, the
 * order is:
 *
 *   the busy list -> a channel -> stripes, ascending -> attached regions
 *   the pools -> one pool
 *   any of these, the ports' ring or the inbox's polling -> packets, or the deferred queue */
#ifndef RX_CORE_THREADS_MUTEX_H
#define RX_CORE_THREADS_MUTEX_H

#include "core/debug.h"

/* Whether several of the program's threads may call MPI at once. Set before the first window
 * exists, or by rx_biased_allow_threads. */
extern __attribute__((visibility("hidden"))) bool rx_threaded;

/* rx_mutex_holder is what this process leaves in a mutex that it holds, and is never 0. In a job
 * that may outlive a process, rx_holder_has_died tells whether a holder is dead, and its mutex is
 * then taken over; in other jobs it is NULL. Both are set before the first window exists. */
extern __attribute__((visibility("hidden"))) uint32_t rx_mutex_holder;
extern bool (*rx_holder_has_died)(uint32_t holder);

/* All zeros is free. Not recursive. */
typedef struct {
    _Atomic uint32_t held; /* the holder's rx_mutex_holder */
} rx_mutex;

void rx_spin_contended(rx_mutex *mutex);

/* One turn of a spin loop. Yields once the loop has run long, since the holder may need this
 * core. */
void rx_relax(unsigned *spins);

/* For assertions. It cannot tell which thread holds the mutex. */
RX_INLINE bool rx_mutex_is_held(const rx_mutex *mutex)
{
    return atomic_load_explicit(&mutex->held, memory_order_relaxed);
}

/* Takes the mutex if it is free, or has the holder that is given. */
RX_INLINE bool rx_spin_take_from(rx_mutex *mutex, uint32_t holder)
{
    return atomic_compare_exchange_strong_explicit(&mutex->held, &holder, rx_mutex_holder,
                                                   memory_order_acquire, memory_order_relaxed);
}

/* These two work whether or not the program has threads, so also between processes. */
RX_INLINE void rx_spin_enter(rx_mutex *mutex)
{
    if (RX_UNLIKELY(!rx_spin_take_from(mutex, 0)))
        rx_spin_contended(mutex);
    rx_section_enter(RX_IN_MUTEX);
}

RX_INLINE void rx_spin_leave(rx_mutex *mutex)
{
    RX_ASSERT(rx_mutex_is_held(mutex));
    rx_section_leave(RX_IN_MUTEX);
    atomic_store_explicit(&mutex->held, 0, memory_order_release);
}

/* A debug build takes the mutex without threads too, to notice a callback that enters it again. */
RX_INLINE void rx_mutex_enter(rx_mutex *mutex)
{
    RX_ASSERT(rx_threaded || !rx_mutex_is_held(mutex));
    if (RX_DEBUGGING || RX_UNLIKELY(rx_threaded))
        rx_spin_enter(mutex);
}

/* Enters the mutex only if that takes no wait. */
RX_INLINE bool rx_mutex_try(rx_mutex *mutex)
{
    if (!RX_DEBUGGING && RX_LIKELY(!rx_threaded))
        return true;
    bool taken = rx_spin_take_from(mutex, 0);
    if (taken)
        rx_section_enter(RX_IN_MUTEX);
    return taken;
}

RX_INLINE void rx_mutex_leave(rx_mutex *mutex)
{
    if (RX_DEBUGGING || RX_UNLIKELY(rx_threaded))
        rx_spin_leave(mutex);
}

/* Adds to a counter that only this process's threads share, and returns the new value. */
RX_INLINE uint64_t rx_count(rx_word *counter, int64_t delta)
{
    if (RX_UNLIKELY(rx_threaded))
        return atomic_fetch_add(counter, (uint64_t)delta) + (uint64_t)delta;
    uint64_t value = atomic_load_explicit(counter, memory_order_relaxed) + (uint64_t)delta;
    atomic_store_explicit(counter, value, memory_order_relaxed);
    return value;
}

/* Adds to a statistic, where racing threads may lose an increment. */
RX_INLINE uint64_t rx_tally(rx_word *counter, uint64_t delta)
{
    uint64_t value = atomic_load_explicit(counter, memory_order_relaxed) + delta;
    atomic_store_explicit(counter, value, memory_order_relaxed);
    return value;
}

#endif
