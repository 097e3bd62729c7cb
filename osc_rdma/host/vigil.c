#include "host/vigil.h"

#include "host/clock.h"

/* A wait of the host's shows only by how closely its passes follow each other. A close pass adds 1
 * to a score, and any other takes many off, but not all, since a wait has interruptions too. */
enum {
    GAP_NANOSECONDS = 2000,
    PENALTY = 24,
    WAITING = 32,
    TOP = 64
};

rx_word rx_pauses;

bool rx_vigil_enter(rx_vigil *vigil)
{
    uint64_t pauses = atomic_load_explicit(&rx_pauses, memory_order_relaxed);
    bool ours = pauses != vigil->pauses;
    uint64_t score = ours ? 0 : vigil->score;
    if (!ours && rx_nanoseconds() - vigil->left < GAP_NANOSECONDS)
        score += score < TOP;
    else
        score -= rx_min(score, PENALTY);
    atomic_store_explicit(&vigil->pauses, pauses, memory_order_relaxed);
    atomic_store_explicit(&vigil->score, score, memory_order_relaxed);
    return ours || score >= WAITING;
}

void rx_vigil_leave(rx_vigil *vigil)
{
    atomic_store_explicit(&vigil->left, rx_nanoseconds(), memory_order_relaxed);
}
