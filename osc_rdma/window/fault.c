#include "window/fault.h"

#include <stdarg.h>
#include <stdio.h>

#include "core/defer.h"
#include "host/comm.h"
#include "host/host.h"

enum {
    UNKNOWN_PEER = -1
};

rx_status rx_fail(const rx_window *win, rx_status status, const char *call, const char *format, ...)
{
    if (!rx_host_errors_are_fatal(win->host) && !rx_host_is_verbose())
        return status;
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    rx_say("%s on rank %d: %s", call, win->rank, text);
    return status;
}

static rx_status store(rx_window *win, _Atomic rx_status *slot, int peer, rx_status status)
{
    rx_status none = RX_OK;
    if (atomic_compare_exchange_strong(slot, &none, status))
        win->fault.peer = peer;
    win->troubled = true;
    return status;
}

static rx_work_state raise_alarm_later(void *win)
{
    rx_window_raise_alarm(win);
    return RX_WORK_DONE;
}

/* The program may be in any MPI call by now, while its peers wait for what has failed. */
rx_status rx_window_break(rx_window *win, int peer, rx_status status)
{
    bool first = !win->fault.broken;
    store(win, &win->fault.broken, peer, status);
    if (first && win->ready)
        rx_defer(win, raise_alarm_later, win, NULL);
    return status;
}

rx_status rx_window_refused(rx_window *win, int peer, rx_status status)
{
    return store(win, &win->fault.refused, peer, status);
}

static void alarm_node(const rx_window *win)
{
    for (int rank = 0; rank < win->size; rank++) {
        if (rx_window_is_near(win, rank))
            rx_window_state(win, rank)->alarm = true;
    }
}

static bool spread(rx_window *win, rx_news news)
{
    rx_news none = RX_NEWS_NONE;
    return atomic_compare_exchange_strong(&win->fault.news, &none, news);
}

void rx_window_raise_alarm(rx_window *win)
{
    if (!spread(win, RX_NEWS_RAISED))
        return;
    if (!win->comm) {
        alarm_node(win);
        if (win->fault.alarm_by_message)
            win->fault.alarm_by_message(win);
        return;
    }
    for (int rank = 0; rank < win->size; rank++) {
        ompi_request_t *request =
            rank == win->rank ? NULL : rx_comm_send(win->comm, rank, RX_TAG_ALARM, NULL, 0);
        if (request)
            ompi_request_free(&request);
    }
}

static rx_status hear_alarm(rx_window *win)
{
    spread(win, RX_NEWS_HEARD);
    return rx_window_break(win, UNKNOWN_PEER, RX_ERR_TRANSPORT);
}

rx_status rx_window_report(rx_window *win, const char *call, rx_status status)
{
    rx_host_restore_window(win->host, &win->spared_index);
    rx_status broken = win->fault.broken;
    int peer = win->fault.peer;
    if (broken) {
        rx_window_raise_alarm(win);
        if (peer == UNKNOWN_PEER)
            return rx_fail(win, broken, call, "a transfer of another rank has failed");
        return rx_fail(win, broken, call, "a transfer to or from rank %d has failed%s", peer,
                       broken == RX_ERR_MEMORY ? " for want of memory" : "");
    }
    if (status)
        return status == RX_ERR_MEMORY ? rx_fail(win, status, call, "out of memory") : status;

    win->troubled = false;
    rx_status refused = atomic_exchange(&win->fault.refused, RX_OK);
    if (win->fault.broken)
        win->troubled = true;
    if (!refused)
        return RX_OK;
    return rx_fail(win, refused, call, "rank %d refused an earlier operation %s", peer,
                   refused == RX_ERR_RANGE ? "on memory that it has detached" : "as malformed");
}

rx_status rx_window_listen(rx_window *win)
{
    if (win->fault.alarm ? rx_comm_is_done(win->fault.alarm) : win->state->alarm)
        hear_alarm(win);
    return win->fault.broken;
}

rx_status rx_window_arm(rx_window *win)
{
    win->fault.alarm = rx_comm_receive(win->comm, RX_TAG_ALARM, NULL, 0);
    return win->fault.alarm ? RX_OK : RX_ERR_MEMORY;
}

/* A message left on a freed communicator could reach the next one that gets its number. */
static void collect_alarms(rx_window *win, int count)
{
    for (; count > 0 && win->fault.alarm; count--) {
        for (unsigned turns = 0; !rx_comm_is_done(win->fault.alarm);)
            rx_pause(&turns);
        rx_comm_finish(win->fault.alarm);
        rx_window_arm(win);
    }
}

void rx_window_meet(rx_window *win)
{
    if (win->fault.broken)
        rx_window_raise_alarm(win);
    /* The count must be final. */
    spread(win, RX_NEWS_HEARD);
    int ours = win->fault.news == RX_NEWS_RAISED, raised = ours;
    if (!rx_comm_sum(win->comm, &raised))
        collect_alarms(win, raised - ours);
}
