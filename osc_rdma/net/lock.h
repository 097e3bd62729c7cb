/* The lock around every use of a network library of our own. Callbacks run inside, and may enter
 * again. So it is entered inside no mutex that a callback takes. */
#ifndef RX_NET_LOCK_H
#define RX_NET_LOCK_H

#include <pthread.h>

#include "core/threads/biased.h"
#include "progress/sources.h"

#define RX_NETWORK_LOCK PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP

/* Callers enter to post something, which is soon answered. So entering counts as traffic. */
RX_INLINE void rx_network_enter(pthread_mutex_t *lock)
{
    RX_ASSERT(rx_biased_is_held());
    rx_sign_set(&rx_signs.traffic);
    if (rx_threaded)
        pthread_mutex_lock(lock);
    rx_section_enter(RX_IN_NETWORK);
}

/* For polling, which can be left to the thread that has the lock. */
RX_INLINE bool rx_network_try(pthread_mutex_t *lock)
{
    bool taken = !rx_threaded || !pthread_mutex_trylock(lock);
    if (taken)
        rx_section_enter(RX_IN_NETWORK);
    return taken;
}

RX_INLINE void rx_network_leave(pthread_mutex_t *lock)
{
    rx_section_leave(RX_IN_NETWORK);
    if (rx_threaded)
        pthread_mutex_unlock(lock);
}

#endif
