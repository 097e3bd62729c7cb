/* Tells whether the program is waiting, or only passes through the host's progress, as with an
 * MPI_Iprobe between its computations. Only in a wait may a pass poll a network more than once:
 * otherwise it would take that time from the program. */
#ifndef RX_HOST_VIGIL_H
#define RX_HOST_VIGIL_H

#include "host/progress.h"

/* A wait of the host's shows only by how closely its passes follow each other. A close pass adds 1
 * to a score, and any other takes many off, but not all, since a wait has interruptions too. */
enum {
    RX_VIGIL_GAP_NANOSECONDS = 2000,
    RX_VIGIL_PENALTY = 24,
    RX_VIGIL_WAITING = 32,
    RX_VIGIL_TOP = 64
};

/* One for each poller. These are statistics, which racing threads may get wrong. */
typedef struct {
    rx_word pauses, left, score;
} rx_vigil;

/* When the poller's turn has come. Returns whether the program is waiting. */
RX_INLINE bool rx_vigil_enter(rx_vigil *vigil)
{
    uint64_t pauses = atomic_load_explicit(&rx_pauses, memory_order_relaxed);
    bool ours = pauses != vigil->pauses;
    uint64_t score = ours ? 0 : vigil->score;
    if (!ours && rx_nanoseconds() - vigil->left < RX_VIGIL_GAP_NANOSECONDS)
        score += score < RX_VIGIL_TOP;
    else
        score -= rx_min(score, RX_VIGIL_PENALTY);
    atomic_store_explicit(&vigil->pauses, pauses, memory_order_relaxed);
    atomic_store_explicit(&vigil->score, score, memory_order_relaxed);
    return ours || score >= RX_VIGIL_WAITING;
}

/* When its work in this pass is done. */
RX_INLINE void rx_vigil_leave(rx_vigil *vigil)
{
    atomic_store_explicit(&vigil->left, rx_nanoseconds(), memory_order_relaxed);
}

#endif
