#include "core/threads/mutex.h"

#include <sched.h>

enum {
    SPINS_BEFORE_YIELD = 512,
    SPINS_BEFORE_DOUBT = 1 << 20
};

bool rx_threaded;
uint32_t rx_mutex_holder = 1;
bool (*rx_holder_has_died)(uint32_t holder);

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
    for (unsigned spins = 0;; rx_relax(&spins)) {
        uint32_t holder = atomic_load_explicit(&mutex->held, memory_order_relaxed);
        bool is_free = !holder || (spins > SPINS_BEFORE_DOUBT && rx_holder_has_died &&
                                   rx_holder_has_died(holder));
        if (is_free && rx_spin_take_from(mutex, holder))
            return;
    }
}
