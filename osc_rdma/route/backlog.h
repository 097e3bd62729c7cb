/* Operations of calls that return a request, and so must not wait for another rank.
 *
 * A task issues its operation with the usual code, on a fiber that yields wherever that code would
 * wait. A peer's tasks run in order: at once as far as they get, and then from the progress
 * callback. They hold no copy of the data, so memory follows the program's own count of requests.
 */
#ifndef RX_ROUTE_BACKLOG_H
#define RX_ROUTE_BACKLOG_H

#include "route/state.h"

typedef struct rx_task {
    struct rx_task *next;
    /* Issues the operation, or with an error only fails it. Frees the task. */
    void (*run)(struct rx_task *task, rx_status error);
} rx_task;

void rx_backlog_add(rx_peer *peer, rx_task *task);

/* For a running task whose operation ends only if somebody waits for it. The wait comes once no
 * task is left to run, so that one round trip does for them all. */
RX_INLINE void rx_backlog_wait_at_end(rx_peer *peer, void (*wait)(rx_peer *peer))
{
    rx_link_of(peer)->backlog.closing_wait = wait;
}

/* Takes the tasks as far as they get, unless another thread is doing that. */
void rx_backlog_advance(rx_peer *peer);

RX_INLINE bool rx_backlog_is_empty(const rx_peer *peer)
{
    return atomic_load_explicit(&rx_link_of(peer)->backlog.finished, memory_order_acquire) ==
           atomic_load_explicit(&rx_link_of(peer)->backlog.added, memory_order_acquire);
}

void rx_backlog_await_slowly(rx_peer *peer);

/* Waits until the tasks so far have issued their operations. Whatever must follow these begins with
 * it. Never from a task. */
RX_INLINE void rx_backlog_await(rx_peer *peer)
{
    if (RX_UNLIKELY(!rx_backlog_is_empty(peer)))
        rx_backlog_await_slowly(peer);
}

#endif
