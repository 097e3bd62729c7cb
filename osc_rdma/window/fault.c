#include "window/fault.h"

#include "host/errors.h"
#include "host/failures.h"
#include "progress/defer.h"

enum {
    UNKNOWN_PEER = -1,
    ALL_PEERS = -2,
    NEWS_NANOSECONDS = 1000000000
};

static rx_status store(rx_window *win, _Atomic rx_status *slot, int peer, rx_status status)
{
    rx_status none = RX_OK;
    if (atomic_compare_exchange_strong(slot, &none, status))
        win->fault.peer = peer;
    win->fault.pending = true;
    return status;
}

static rx_work_state raise_alarm_later(void *win)
{
    rx_window_raise_alarm(win);
    return RX_WORK_DONE;
}

/* The alarm is raised from deferred work, since the program may be in any MPI call by now, while
 * its peers wait for what has failed. */
rx_status rx_window_break(rx_window *win, int peer, rx_status status)
{
    bool first = !win->fault.broken;
    store(win, &win->fault.broken, peer, status);
    if (first && win->ready) {
        RX_TRACE(RX_LOG_WINDOWS, win, "broken, by %s rank",
                 peer == UNKNOWN_PEER ? "another" : "this");
        rx_defer(win, raise_alarm_later, win, NULL);
    }
    return status;
}

rx_status rx_window_refused(rx_window *win, int peer, rx_status status)
{
    return store(win, &win->fault.refused, peer, status);
}

void rx_window_raise_alarm(rx_window *win)
{
    if (!atomic_exchange(&win->fault.alarm_is_out, true))
        win->fault.raise_alarm(win);
}

/* The rank whose death is behind a failure, or -1. A transport may know before Open MPI does. */
static int find_dead_rank(rx_window *win, int suspect)
{
    if (!rx_ompi_tolerates_faults())
        return -1;
    ompi_group_t *group = win->ompi_win->w_group;
    bool waits = !atomic_exchange(&win->fault.has_awaited_news, true);
    uint64_t end = rx_nanoseconds() + NEWS_NANOSECONDS;
    for (unsigned turns = 0; waits && rx_failed_rank(group) < 0 && rx_nanoseconds() < end;)
        rx_pause(&turns);
    return suspect >= 0 && rx_rank_has_failed(group, suspect) ? suspect : rx_failed_rank(group);
}

static rx_status report_broken(rx_window *win, const char *call, rx_status broken, int peer)
{
    rx_window_raise_alarm(win);
    int dead = broken == RX_ERR_MEMORY ? -1 : find_dead_rank(win, peer);
    if (dead >= 0)
        return rx_fail(win, RX_ERR_PROC_FAILED, call, "rank %d has died (%s)", dead,
                       rx_window_describe(win, dead).text);
    if (peer < 0)
        return rx_fail(win, broken, call,
                       peer == ALL_PEERS ? "the PML has failed to receive for the window"
                                         : "a transfer of another rank has failed");
    return rx_fail(win, broken, call, "a transfer to or from rank %d has failed%s (%s)", peer,
                   broken == RX_ERR_MEMORY ? " for want of memory" : "",
                   rx_window_describe(win, peer).text);
}

rx_status rx_window_report(rx_window *win, const char *call, rx_status status)
{
    RX_EXCLUDE_THREAD();
    rx_ompi_restore_window(win->ompi_win, &win->fault.spared_index);
    rx_status broken = win->fault.broken;
    int peer = win->fault.peer;
    if (broken)
        return report_broken(win, call, broken, peer);
    if (status)
        return rx_fail(win, status, call,
                       status == RX_ERR_MEMORY ? "out of memory" : "it has failed");

    win->fault.pending = false;
    rx_status refused = atomic_exchange(&win->fault.refused, RX_OK);
    if (win->fault.broken)
        win->fault.pending = true;
    if (!refused)
        return RX_OK;
    return rx_fail(win, refused, call, "rank %d refused an earlier operation %s", peer,
                   refused == RX_ERR_RANGE ? "on memory that it has detached" : "as malformed");
}

rx_status rx_window_listen(rx_window *win)
{
    const rx_loss *loss = win->fault.loss;
    if (win->memory.state->alarm) {
        win->fault.alarm_is_out = true;
        rx_window_break(win, UNKNOWN_PEER, RX_ERR_TRANSPORT);
    } else if (loss && atomic_load_explicit(loss, memory_order_relaxed)) {
        rx_window_break(win, *loss == RX_ALL_UNREACHED ? ALL_PEERS : *loss - 1, RX_ERR_TRANSPORT);
    }
    return win->fault.broken;
}

rx_status rx_window_end_call_slowly(rx_window *win, rx_word *ticks, const char *call,
                                    rx_status status)
{
    if (!(atomic_load_explicit(ticks, memory_order_relaxed) & win->poll_mask))
        rx_window_poll(win, ticks);
    return rx_window_conclude(win, call, status);
}
