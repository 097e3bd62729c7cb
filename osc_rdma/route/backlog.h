/* Operations of calls that return a request, and so must not wait for another rank.
 *
 * What a route cannot take at once becomes a task. A peer's tasks run in order, from the progress
 * callback, each as far as it gets with no wait. They hold no copy of the data, so memory follows
 * the program's own count of requests. While they are stuck they are parked.
 *
 * Some work is a series of round trips that cannot be left half done, such as an accumulate under
 * the update lock. It runs as a piece of blocking work (progress/defer.h), with the code of the
 * calls that may wait. A piece of blocking work first reads a word of the peer, and backs out if
 * the network does not answer that soon, as a software provider does not while its target computes.
 */
#ifndef RX_ROUTE_BACKLOG_H
#define RX_ROUTE_BACKLOG_H

#include "route/state.h"

typedef struct rx_task {
    struct rx_task *next;
    const char *call;
    bool needs_ompi; /* so it is not for the progress thread */
    rx_attempt attempt;
    /* Goes on from where it has stopped. It may wait if it is given no attempt. */
    rx_status (*run)(struct rx_task *task, rx_attempt *attempt);
    /* Called once the task has left the backlog. */
    void (*end)(struct rx_task *task, rx_status status);
} rx_task;

/* Safe in callbacks. The caller then marks the peer as busy. */
void rx_backlog_add(rx_peer *peer, rx_task *task);

/* Takes the tasks as far as they get with no wait, unless another thread is doing that. */
void rx_backlog_advance(rx_peer *peer);

RX_INLINE bool rx_backlog_is_empty(const rx_peer *peer)
{
    return atomic_load_explicit(&rx_link_of(peer)->backlog.finished, memory_order_acquire) ==
           atomic_load_explicit(&rx_link_of(peer)->backlog.added, memory_order_acquire);
}

/* For an event that may let the first task go on. Safe in callbacks. */
void rx_backlog_wake(rx_peer *peer);

void rx_backlog_await_slowly(rx_peer *peer);

/* Waits until the tasks so far have issued their operations. Anything that must follow those
 * operations calls this first. Never from a task. */
RX_INLINE void rx_backlog_await(rx_peer *peer)
{
    if (RX_UNLIKELY(!rx_backlog_is_empty(peer)))
        rx_backlog_await_slowly(peer);
}

#endif
