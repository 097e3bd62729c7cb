#include "core/mutex.h"

#include <sched.h>

enum {
    SPINS_BEFORE_YIELD = 512
};

bool rx_threaded;

void rx_relax(unsigned *spins)
{
    if (++*spins > SPINS_BEFORE_YIELD) {
        sched_yield();
        return;
    }
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

void rx_spin_contended(rx_mutex *mutex)
{
    unsigned spins = 0;
    do {
        while (atomic_load_explicit(&mutex->held, memory_order_relaxed))
            rx_relax(&spins);
    } while (atomic_exchange_explicit(&mutex->held, 1, memory_order_acquire));
}
