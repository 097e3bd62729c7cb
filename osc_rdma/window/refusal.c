#include "window/refusal.h"

#include <stdarg.h>
#include <stdio.h>

#include "host/errors.h"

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
    [RX_ERR_PROC_FAILED] = "Free the window, and make another among the ranks that are left.",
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
    if (kind >= RX_LOOSE_NO_EPOCH && !rx_ompi_errors_are_fatal(win->ompi_win))
        return false;
    if (!said[kind] && !atomic_exchange(&said[kind], true))
        rx_say("%s on rank %d: MPI does not allow %s. Other MPI libraries may refuse it.", call,
               win->rank, loose_texts[kind]);
    return true;
}

rx_status rx_fail(const rx_window *win, rx_status status, const char *call, const char *format, ...)
{
    if (!rx_ompi_errors_are_fatal(win->ompi_win) && !rx_logs(RX_LOG_ERRORS))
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
