#include "observe/memcheck.h"

#include "observe/event.h"
#include "observe/marks.h"

static void mark_result(const rx_call *call)
{
    rx_layout layout;
    rx_span span;
    rx_cursor cursor;
    uint64_t bytes = call->target.type->super.size * (uint64_t)call->target.count;
    if (!bytes || rx_describe(&call->result, &layout, &span))
        return;
    rx_cursor_open(&cursor, span);
    while (bytes) {
        rx_vector vector = rx_cursor_take(&cursor, bytes);
        bytes -= vector.block * vector.count;
        for (; vector.count; vector.count--, vector.start += (uint64_t)vector.stride)
            rx_mark_defined(vector.start, vector.block);
    }
    rx_description_release(span.layout);
}

static int mark(const rx_call *call)
{
    int code = rx_pass_on(RX_MARKER, call);
    if (!code && call->action == RX_DO_ATTACH)
        rx_mark_defined(call->origin.address, (uint64_t)call->origin.count);
    if (!code && rx_call_moves_data(call) && rx_call_fetches(call) && call->rank != MPI_PROC_NULL)
        mark_result(call);
    return code;
}

void rx_memcheck_install(rx_window *win)
{
    if (!rx_runs_under_valgrind())
        return;
    if (!win->memory.attached)
        rx_mark_defined(win->memory.exposed.base, win->memory.exposed.size);
    rx_observe(win, RX_MARKER, mark);
}
