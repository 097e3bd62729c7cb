/* Locks between threads, which cost one branch in a program that has none. */
#ifndef RX_CORE_MUTEX_H
#define RX_CORE_MUTEX_H

#include "core/base.h"

/* Set once, before the first window exists. */
extern __attribute__((visibility("hidden"))) bool rx_threaded;

/* All zeros is unlocked. Not recursive. */
typedef struct {
    _Atomic uint32_t held;
} rx_mutex;

void rx_spin_contended(rx_mutex *mutex);

/* One turn of a spin loop. Yields once the loop has run long, since the holder may need this
 * core. */
void rx_relax(unsigned *spins);

/* These two work whether or not the program has threads, so also between processes. */
RX_INLINE void rx_spin_enter(rx_mutex *mutex)
{
    if (RX_UNLIKELY(atomic_exchange_explicit(&mutex->held, 1, memory_order_acquire)))
        rx_spin_contended(mutex);
}

RX_INLINE void rx_spin_leave(rx_mutex *mutex)
{
    atomic_store_explicit(&mutex->held, 0, memory_order_release);
}

RX_INLINE void rx_mutex_enter(rx_mutex *mutex)
{
    if (RX_UNLIKELY(rx_threaded))
        rx_spin_enter(mutex);
}

RX_INLINE void rx_mutex_leave(rx_mutex *mutex)
{
    if (RX_UNLIKELY(rx_threaded))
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
