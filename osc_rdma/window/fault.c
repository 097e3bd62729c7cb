#include "window/fault.h"

#include <stdarg.h>
#include <stdio.h>

#include "core/defer.h"
#include "host/host.h"
#include "window/notice.h"

enum {
    UNKNOWN_PEER = -1
};

static const char *const remedies[RX_STATUS_COUNT] = {
    [RX_ERR_RANGE] = "Correct the displacement, count or datatype, or give the target that memory.",
    [RX_ERR_SYNC] =
        "Open each epoch once before its calls, and close it once with the matching call.",
    [RX_ERR_RANK] = "Give a rank of the window's communicator.",
    [RX_ERR_GROUP] = "Give a group of the window's ranks.",
    [RX_ERR_OP] = "Use a predefined operation that MPI defines on the datatype.",
    [RX_ERR_TYPE] = "Use committed datatypes, and in accumulates one basic type on all sides.",
    [RX_ERR_COUNT] = "Split the transfer, or correct the count.",
    [RX_ERR_TRUNCATE] = "Make the counts and datatypes of the two sides agree.",
    [RX_ERR_BASE] = "Give the address that MPI_Win_attach was given, once.",
    [RX_ERR_FLAVOR] = "Make the window with the call that this one belongs to.",
    [RX_ERR_MEMORY] = "Free memory, flush more often, or raise the limits on memory.",
    [RX_ERR_TRANSPORT] =
        "Check that the rank is alive, its window memory mapped, and the network up.",
    [RX_ERR_MALFORMED] =
        "Check that all nodes have the same build of rdmax, and report this if so.",
};

static const char *const loose_texts[RX_LOOSE_COUNT] = {
    [RX_LOOSE_FLUSH] = "a flush outside a lock of its target. It completes what is outstanding",
    [RX_LOOSE_FENCE] = "a fence inside another epoch. It completes all operations, meets the other "
                       "ranks, and leaves that epoch open",
    [RX_LOOSE_AFTER_FENCE] = "a new epoch while the operations since a fence await the next. They "
                             "are completed first",
    [RX_LOOSE_NESTED_LOCK] = "a shared lock inside MPI_Win_lock_all. The lock is held already, and "
                             "the unlock only flushes",
    [RX_LOOSE_NO_LOCKS] = "a lock on a window with no_locks. The hint is ignored",
    [RX_LOOSE_DERIVED_ELEMENT] = "a derived datatype in this call. It stands for its elements",
    [RX_LOOSE_MIXED_TYPES] = "differing basic types in an accumulate. Where nothing is computed, "
                             "the bytes are copied",
    [RX_LOOSE_NO_EPOCH] = "an access that no epoch covers. It takes no lock, and is complete when "
                          "the call returns",
    [RX_LOOSE_LOCK_AND_START] = "a lock and MPI_Win_start at once. Each works as it would alone",
    [RX_LOOSE_FREE] = "freeing a window in an open epoch. The epoch is closed first",
    [RX_LOOSE_SWAP] = "compare-and-swap on this datatype. Its bits are compared",
};

bool rx_tolerate(const rx_window *win, rx_loose kind, const char *call)
{
    static _Atomic bool said[RX_LOOSE_COUNT];
    if (kind >= RX_LOOSE_NO_EPOCH && !rx_host_errors_are_fatal(win->host))
        return false;
    if (!said[kind] && !atomic_exchange(&said[kind], true))
        rx_say("%s on rank %d: MPI does not allow %s. Other MPI libraries may refuse it.", call,
               win->rank, loose_texts[kind]);
    return true;
}

rx_status rx_fail(const rx_window *win, rx_status status, const char *call, const char *format, ...)
{
    if (!rx_host_errors_are_fatal(win->host) && !rx_host_is_verbose())
        return status;
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    const char *remedy = remedies[status];
    rx_say("%s on rank %d: %s.%s%s", call, win->rank, text, remedy ? " " : "",
           remedy ? remedy : "");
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
    if (win->comm) {
        rx_notices_alarm(win);
        return;
    }
    alarm_node(win);
    if (win->fault.alarm_by_message)
        win->fault.alarm_by_message(win);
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
        return rx_fail(win, status, call,
                       status == RX_ERR_MEMORY ? "out of memory" : "it has failed");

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
    if (win->state->alarm)
        hear_alarm(win);
    else if (rx_port_has_failed(win->port))
        rx_window_break(win, win->rank, RX_ERR_TRANSPORT);
    return win->fault.broken;
}

void rx_window_meet(rx_window *win)
{
    if (win->fault.broken)
        rx_window_raise_alarm(win);
    /* No alarm may follow. */
    spread(win, RX_NEWS_HEARD);
    rx_notices_meet(win);
}
