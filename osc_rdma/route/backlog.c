#include "route/backlog.h"

#include "route/transfer/transfer.h"
#include "window/fault.h"
#include "window/table.h"

typedef enum {
    WAIT_NEVER,
    WAIT_IF_NEEDED, /* where a task says that it must */
    WAIT_FREELY
} waiting;

static rx_backlog *backlog_of(const rx_peer *peer)
{
    return &rx_link_of(peer)->backlog;
}

static bool enter(rx_backlog *self)
{
    return !atomic_exchange(&self->running, true);
}

static rx_task *first_task(rx_backlog *self)
{
    rx_mutex_enter(&self->mutex);
    rx_task *task = self->first;
    rx_mutex_leave(&self->mutex);
    return task;
}

static void end_first(rx_peer *peer, rx_status status)
{
    RX_ASSERT(backlog_of(peer)->running && backlog_of(peer)->first);
    rx_backlog *self = backlog_of(peer);
    rx_mutex_enter(&self->mutex);
    rx_task *task = self->first;
    self->first = task->next;
    rx_mutex_leave(&self->mutex);
    task->end(task, status);
    self->failed_probes = 0;
    self->stuck = (rx_waiter){0};
    rx_count(&self->finished, 1);
    rx_count(&rx_routing_of(peer->win)->tasks, -1);
}

/* No task ends while a probe is out, since the peer's window must outlast that. */
static rx_status run_first(rx_peer *peer, waiting allowed)
{
    RX_ASSERT(backlog_of(peer)->running);
    rx_backlog *self = backlog_of(peer);
    if (rx_on_progress_thread() && first_task(self)->needs_ompi)
        return RX_LATER;
    rx_status broken;
    for (rx_waiter waiter = rx_waiter_for(peer->win, peer->rank, RX_FOR_TRANSFERS);
         !(broken = rx_window_listen(peer->win)) && self->probes.count;) {
        if (allowed != WAIT_FREELY)
            return RX_LATER;
        rx_transfers_pause(&waiter);
    }
    if (broken)
        return broken;
    rx_task *task = first_task(self);
    if (allowed == WAIT_FREELY)
        return task->run(task, NULL);
    task->attempt.in_callback = allowed == WAIT_NEVER;
    rx_status status = task->run(task, &task->attempt);
    return status == RX_MUST_WAIT && allowed == WAIT_IF_NEEDED ? task->run(task, NULL) : status;
}

/* Until `goal` tasks have ended. Returns what has stopped one before that, or RX_OK. */
static rx_status run_tasks(rx_peer *peer, uint64_t goal, waiting allowed)
{
    while (backlog_of(peer)->finished < goal) {
        rx_status status = run_first(peer, allowed);
        if (rx_is_postponed(status))
            return status;
        end_first(peer, status);
    }
    return RX_OK;
}

static void on_answers(rx_completion *probes)
{
    rx_backlog_wake((rx_peer *)((char *)probes - offsetof(rx_peer_with_link, link.backlog.probes)));
}

/* If the network's queue is full only because of our other probe, this waits. Giving up then would
 * repeat for ever. */
static bool post_probe(rx_peer *peer, rx_remote remote, uint64_t end)
{
    rx_completion *probes = &backlog_of(peer)->probes;
    for (rx_waiter waiter = rx_waiter_for(peer->win, peer->rank, RX_FOR_TRANSFERS);;) {
        bool behind_ours = probes->count;
        if (rx_transfer_probe(peer, remote, probes))
            return true;
        if (!behind_ours || rx_nanoseconds() >= end)
            return false;
        rx_transfers_pause(&waiter);
    }
}

/* The peer's state is reached through its leader, and its data through itself. */
static bool post_probes(rx_peer *peer, uint64_t end)
{
    backlog_of(peer)->probes.complete = on_answers;
    rx_remote state = rx_peer_state_at(peer, RX_WORD(serving));
    bool of_state = !rx_link_of(peer)->sync_by_cpu && state.endpoint;
    if (of_state && !post_probe(peer, state, end))
        return false;
    if (rx_link_of(peer)->route->kind != RX_RDMA || (of_state && peer->rank == peer->member.leader))
        return true;
    uint64_t address = peer->win->memory.attached ? peer->member.stash : peer->base;
    return post_probe(peer, (rx_remote){peer->data_endpoint, address, peer->data_key}, end);
}

static bool answers_soon(rx_peer *peer)
{
    rx_backlog *self = backlog_of(peer);
    if (!rx_routing_of(peer->win)->pool)
        return true;
    if (self->probes.count)
        return false;
    uint64_t end = rx_nanoseconds() + ((uint64_t)RX_PROBE_PATIENCE << self->failed_probes);
    bool posted = post_probes(peer, end);
    for (rx_waiter waiter = rx_waiter_for(peer->win, peer->rank, RX_FOR_TRANSFERS);
         self->probes.count && rx_nanoseconds() < end;)
        rx_transfers_pause(&waiter);
    if (!self->probes.count)
        return posted;
    self->failed_probes += self->failed_probes < RX_PROBE_DOUBLINGS;
    return false;
}

static void run_blocking_work(void *argument)
{
    rx_peer *peer = argument;
    rx_backlog *self = backlog_of(peer);
    if (enter(self)) {
        rx_task *task = first_task(self);
        if (task)
            rx_calling(task->call);
        if (task && answers_soon(peer))
            run_tasks(peer, self->added, WAIT_IF_NEEDED);
        self->running = false;
    }
    rx_windows_release(peer->win);
}

static void watch_for_stall(rx_peer *peer)
{
    rx_waiter *waiter = &backlog_of(peer)->stuck;
    if (!waiter->win) {
        bool by_message = rx_link_of(peer)->route->needs_target;
        *waiter =
            rx_waiter_for(peer->win, peer->rank, by_message ? RX_FOR_ANSWER : RX_FOR_TRANSFERS);
        waiter->call = first_task(backlog_of(peer))->call;
    }
    if (++waiter->turns % RX_TURNS_BETWEEN_CLOCKS == 0)
        rx_waiter_oversee(waiter, rx_nanoseconds());
}

static rx_status advance(rx_peer *peer)
{
    rx_backlog *self = backlog_of(peer);
    if (!enter(self))
        return RX_LATER;
    rx_status status = run_tasks(peer, self->added, WAIT_NEVER);
    if (status && !rx_on_progress_thread())
        watch_for_stall(peer);
    self->running = false;
    return status;
}

void rx_backlog_advance(rx_peer *peer)
{
    advance(peer);
}

/* A piece of blocking work counts as a user of the window, which nobody frees while its deferred
 * work runs. */
static void tend(rx_peer *peer)
{
    if (advance(peer) == RX_MUST_WAIT && rx_defer_blocking_work(run_blocking_work, peer))
        rx_count(&peer->win->users, 1);
}

static rx_work_state tend_at_leisure(void *peer)
{
    backlog_of(peer)->parked = false;
    tend(peer);
    if (rx_backlog_is_empty(peer))
        return RX_WORK_DONE;
    rx_sign_set(&rx_signs.backlog);
    return rx_defer_park(&backlog_of(peer)->parked);
}

static rx_work_state tend_once(void *peer)
{
    backlog_of(peer)->woken = false;
    tend(peer);
    return RX_WORK_DONE;
}

/* If there is no memory for this, the parked work still gets to the task later. */
void rx_backlog_wake(rx_peer *peer)
{
    if (!rx_backlog_is_empty(peer))
        rx_defer_once_with(rx_permit_of(peer), &backlog_of(peer)->woken, peer->win, tend_once,
                           peer);
}

void rx_backlog_add(rx_peer *peer, rx_task *task)
{
    rx_backlog *self = backlog_of(peer);
    task->next = NULL;
    rx_count(&rx_routing_of(peer->win)->tasks, 1);
    rx_mutex_enter(&self->mutex);
    *(self->first ? &self->last->next : &self->first) = task;
    self->last = task;
    rx_count(&self->added, 1);
    rx_mutex_leave(&self->mutex);
    rx_sign_set(&rx_signs.backlog);
    if (!rx_defer_once_with(rx_permit_of(peer), &self->parked, peer->win, tend_at_leisure, peer))
        return;
    rx_window_break(peer->win, peer->rank, RX_ERR_MEMORY);
    advance(peer);
}

/* Tasks end in a broken window too, since their own waits do. */
void rx_backlog_await_slowly(rx_peer *peer)
{
    rx_backlog *self = backlog_of(peer);
    uint64_t goal = self->added;
    for (unsigned turns = 0; self->finished < goal;) {
        if (!enter(self)) {
            rx_pause(&turns);
            continue;
        }
        run_tasks(peer, goal, WAIT_FREELY);
        self->running = false;
    }
}
