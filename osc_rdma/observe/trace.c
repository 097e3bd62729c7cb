#include "observe/trace.h"

#include <inttypes.h>
#include <stdio.h>

#include "observe/event.h"

enum {
    TEXT_BYTES = 256
};

static const char *name_of(const ompi_datatype_t *type)
{
    return type && *type->name ? type->name : "a derived type";
}

static int describe(const rx_call *call, char *text)
{
    char counter[32] = "";
    if (call->notifies)
        (void)snprintf(counter, sizeof counter, ", counter %u", rx_notified_index(call->notifies));
    if (rx_call_moves_data(call))
        return snprintf(text, TEXT_BYTES, "rank %d, displacement %" PRId64 ", %" PRId64 " of %s%s",
                        call->rank, (int64_t)call->target.address, call->target.count,
                        name_of(call->target.type), counter);
    switch (call->action) {
    case RX_DO_SET_COUNTERS:
    case RX_DO_AWAIT_COUNTER:
        return snprintf(text, TEXT_BYTES, "%" PRId64 "%s", call->result.count, counter);
    case RX_DO_FENCE:
    case RX_DO_LOCK_ALL:
        return snprintf(text, TEXT_BYTES, "assertions %d", call->assertions);
    case RX_DO_POST:
    case RX_DO_START:
        return snprintf(text, TEXT_BYTES, "%d ranks, assertions %d",
                        call->group ? ompi_group_size(call->group) : 0, call->assertions);
    case RX_DO_LOCK:
        return snprintf(text, TEXT_BYTES, "%s, rank %d, assertions %d",
                        call->exclusive ? "exclusive" : "shared", call->rank, call->assertions);
    case RX_DO_UNLOCK:
    case RX_DO_FLUSH:
    case RX_DO_FLUSH_LOCAL:
        return snprintf(text, TEXT_BYTES, "rank %d", call->rank);
    case RX_DO_ATTACH:
        return snprintf(text, TEXT_BYTES, "%" PRId64 " bytes at %p", call->origin.count,
                        rx_pointer(call->origin.address));
    case RX_DO_DETACH:
        return snprintf(text, TEXT_BYTES, "%p", rx_pointer(call->origin.address));
    default:
        return *text = '\0';
    }
}

/* Programs call MPI_Win_test and MPI_Win_sync in a loop, and read counters likewise. Of those
 * calls, only a test that ends its epoch is shown. */
static int trace(const rx_call *call)
{
    const rx_window *win = rx_window_of(call->ompi_win);
    bool shown = rx_call_moves_data(call)
                     ? rx_logs(RX_LOG_OPERATIONS)
                     : call->action != RX_DO_TEST && call->action != RX_DO_SYNC &&
                           call->action != RX_DO_READ_COUNTER &&
                           call->action != RX_DO_RESET_COUNTER;
    char text[TEXT_BYTES];
    if (shown && describe(call, text) >= 0)
        rx_window_trace(win, "%s(%s)", call->name, text);
    int code = rx_pass_on(RX_TRACER, call);
    if (shown || (call->action == RX_DO_TEST && (code || *call->flag)))
        rx_window_trace(win, "%s returns %d", call->name, code);
    return code;
}

void rx_trace_install(rx_window *win)
{
    if (rx_logs(RX_LOG_EPOCHS))
        rx_observe(win, RX_TRACER, trace);
}
