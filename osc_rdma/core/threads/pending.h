/* Counts unfinished operations, so that a thread can wait for those that had begun when it looked,
 * however many others begin meanwhile.
 *
 * New operations enter the open one of two halves. A waiter is done once it has seen each half
 * empty, and opens the other half whenever that is empty, so that both drain.
 *
 * Memory order: with threads every access is sequentially consistent, so a waiter that sees a half
 * empty also sees all that its operations did before they were dropped. */
#ifndef RX_CORE_THREADS_PENDING_H
#define RX_CORE_THREADS_PENDING_H

#include "core/threads/mutex.h"

typedef struct {
    rx_word count[2];
    rx_word changes; /* its low bit is the open half */
} rx_pending;

typedef struct {
    uint64_t changes;
    bool drained[2];
} rx_pending_mark;

/* Returns the half, for rx_pending_drop. */
RX_INLINE bool rx_pending_add(rx_pending *self)
{
    bool half = self->changes & 1;
    rx_count(&self->count[half], 1);
    return half;
}

RX_INLINE void rx_pending_drop(rx_pending *self, bool half)
{
    RX_ASSERT(self->count[half] > 0);
    rx_count(&self->count[half], -1);
}

RX_INLINE uint64_t rx_pending_count(const rx_pending *self)
{
    return self->count[0] + self->count[1];
}

RX_INLINE bool rx_pending_is_empty(const rx_pending *self)
{
    return !self->count[0] && !self->count[1];
}

RX_INLINE rx_pending_mark rx_pending_now(const rx_pending *self)
{
    return (rx_pending_mark){self->changes, {false, false}};
}

/* Whether all operations from before the mark have finished. Another waiter may have seen a half
 * empty in our place, which shows as a change of the open half. The first such change may rest on a
 * look from before our mark, but the two after it cannot. */
RX_INLINE bool rx_pending_has_passed(rx_pending *self, rx_pending_mark *mark)
{
    uint64_t changes = self->changes;
    bool open = changes & 1, closed_is_empty = !self->count[!open];
    mark->drained[!open] |= closed_is_empty;
    mark->drained[open] |= !self->count[open];
    if ((mark->drained[0] && mark->drained[1]) || changes - mark->changes >= 3)
        return true;
    if (closed_is_empty)
        atomic_compare_exchange_strong(&self->changes, &changes, changes + 1);
    return false;
}

#endif
