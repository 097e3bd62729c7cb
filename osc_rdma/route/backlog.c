#include "route/backlog.h"

#include "core/defer.h"
#include "core/fiber.h"
#include "host/thread.h"
#include "window/fault.h"

static rx_task *take_first(rx_backlog *self)
{
    rx_mutex_enter(&self->mutex);
    rx_task *task = self->first;
    if (task)
        self->first = task->next;
    rx_mutex_leave(&self->mutex);
    return task;
}

static void wait_if_last(rx_peer *peer)
{
    rx_backlog *self = &rx_link_of(peer)->backlog;
    void (*wait)(rx_peer * peer) = self->closing_wait;
    if (!wait || self->added != self->finished + 1)
        return;
    self->closing_wait = NULL;
    wait(peer);
}

static void run_tasks(rx_peer *peer, rx_status error)
{
    for (rx_task *task; (task = take_first(&rx_link_of(peer)->backlog));) {
        task->run(task, error);
        wait_if_last(peer);
        rx_count(&rx_link_of(peer)->backlog.finished, 1);
        rx_count(&rx_routing_of(peer->win)->tasks, -1);
    }
}

static void run_on_fiber(void *peer)
{
    run_tasks(peer, RX_OK);
}

void rx_backlog_advance(rx_peer *peer)
{
    rx_backlog *self = &rx_link_of(peer)->backlog;
    if (atomic_exchange(&self->running, true))
        return;
    if (!self->fiber)
        self->fiber = rx_fiber_new(run_on_fiber, peer);
    if (!self->fiber)
        run_tasks(peer, rx_window_break(peer->win, peer->rank, RX_ERR_MEMORY));
    else if (rx_fiber_resume(self->fiber))
        self->fiber = NULL;
    self->running = false;
}

/* The last task may have finished on a fiber that has yet to return, but then it does not yield. */
static rx_work_state keep_advancing(void *argument)
{
    rx_peer *peer = argument;
    rx_link_of(peer)->backlog.deferred = false;
    if (!rx_backlog_is_empty(peer))
        rx_backlog_advance(peer);
    if (rx_backlog_is_empty(peer))
        return RX_WORK_DONE;
    rx_thread_note(&rx_thread_signs.backlog);
    return rx_defer_again(&rx_link_of(peer)->backlog.deferred);
}

void rx_backlog_add(rx_peer *peer, rx_task *task)
{
    rx_backlog *self = &rx_link_of(peer)->backlog;
    task->next = NULL;
    rx_count(&rx_routing_of(peer->win)->tasks, 1);
    rx_mutex_enter(&self->mutex);
    *(self->first ? &self->last->next : &self->first) = task;
    self->last = task;
    bool alone = rx_count(&self->added, 1) == self->finished + 1;
    rx_mutex_leave(&self->mutex);
    if (alone)
        rx_backlog_advance(peer);
    if (rx_backlog_is_empty(peer) ||
        !rx_defer_once(&self->deferred, peer->win, keep_advancing, peer))
        return;
    rx_window_break(peer->win, peer->rank, RX_ERR_MEMORY);
    rx_backlog_await(peer);
}

/* Tasks end in a broken window too, since their own waits do. */
void rx_backlog_await_slowly(rx_peer *peer)
{
    RX_ASSERT(!rx_fiber_is_running());
    uint64_t goal = rx_link_of(peer)->backlog.added;
    for (unsigned turns = 0; rx_backlog_advance(peer), rx_link_of(peer)->backlog.finished < goal;)
        rx_pause(&turns);
}
