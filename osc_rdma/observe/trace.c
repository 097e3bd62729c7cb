#include "observe/trace.h"

#include <stdarg.h>
#include <stdio.h>

/* The same for all windows of a process. */
static ompi_osc_base_module_t inner;

RX_PRINTF(3, 4) static void begin(const ompi_win_t *host, const char *call, const char *format, ...)
{
    char text[256];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    rx_window_trace(rx_window_of(host), "%s(%s)", call, text);
}

static int end(const ompi_win_t *host, const char *call, int code)
{
    rx_window_trace(rx_window_of(host), "%s returns %d", call, code);
    return code;
}

/* The arguments are shown before the call is made. */
#define TRACED(host, call, made, ...) (begin(host, call, __VA_ARGS__), end(host, call, made))

static int size_of(ompi_group_t *group)
{
    return group ? ompi_group_size(group) : 0;
}

static int on_fence(int assertions, ompi_win_t *win)
{
    return TRACED(win, "MPI_Win_fence", inner.osc_fence(assertions, win), "assertions %d",
                  assertions);
}

static int on_post(ompi_group_t *group, int assertions, ompi_win_t *win)
{
    return TRACED(win, "MPI_Win_post", inner.osc_post(group, assertions, win),
                  "%d ranks, assertions %d", size_of(group), assertions);
}

static int on_start(ompi_group_t *group, int assertions, ompi_win_t *win)
{
    return TRACED(win, "MPI_Win_start", inner.osc_start(group, assertions, win),
                  "%d ranks, assertions %d", size_of(group), assertions);
}

static int on_complete(ompi_win_t *win)
{
    return TRACED(win, "MPI_Win_complete", inner.osc_complete(win), "%s", "");
}

static int on_wait(ompi_win_t *win)
{
    return TRACED(win, "MPI_Win_wait", inner.osc_wait(win), "%s", "");
}

static int on_lock(int type, int rank, int assertions, ompi_win_t *win)
{
    return TRACED(win, "MPI_Win_lock", inner.osc_lock(type, rank, assertions, win),
                  "%s, rank %d, assertions %d", type == MPI_LOCK_EXCLUSIVE ? "exclusive" : "shared",
                  rank, assertions);
}

static int on_unlock(int rank, ompi_win_t *win)
{
    return TRACED(win, "MPI_Win_unlock", inner.osc_unlock(rank, win), "rank %d", rank);
}

static int on_lock_all(int assertions, ompi_win_t *win)
{
    return TRACED(win, "MPI_Win_lock_all", inner.osc_lock_all(assertions, win), "assertions %d",
                  assertions);
}

static int on_unlock_all(ompi_win_t *win)
{
    return TRACED(win, "MPI_Win_unlock_all", inner.osc_unlock_all(win), "%s", "");
}

static int on_flush(int rank, ompi_win_t *win)
{
    return TRACED(win, "MPI_Win_flush", inner.osc_flush(rank, win), "rank %d", rank);
}

static int on_flush_local(int rank, ompi_win_t *win)
{
    return TRACED(win, "MPI_Win_flush_local", inner.osc_flush_local(rank, win), "rank %d", rank);
}

static int on_flush_all(ompi_win_t *win)
{
    return TRACED(win, "MPI_Win_flush_all", inner.osc_flush_all(win), "%s", "");
}

static int on_flush_local_all(ompi_win_t *win)
{
    return TRACED(win, "MPI_Win_flush_local_all", inner.osc_flush_local_all(win), "%s", "");
}

/* A program calls it in a loop, so only the call that ends the epoch is shown. */
static int on_test(ompi_win_t *win, int *flag)
{
    int code = inner.osc_test(win, flag);
    return code || *flag ? end(win, "MPI_Win_test", code) : code;
}

static int on_attach(ompi_win_t *win, void *base, size_t size)
{
    return TRACED(win, "MPI_Win_attach", inner.osc_win_attach(win, base, size), "%zu bytes at %p",
                  size, base);
}

static int on_detach(ompi_win_t *win, const void *base)
{
    return TRACED(win, "MPI_Win_detach", inner.osc_win_detach(win, base), "%p", base);
}

#define TRACED_DATA(call, made, count, type)                                                       \
    TRACED(win, call, made, "rank %d, displacement %td, %lld of %s", rank, displacement,           \
           (long long)(count), name_of(type))

static const char *name_of(const ompi_datatype_t *type)
{
    return type && *type->name ? type->name : "a derived type";
}

static int on_put(const void *origin, rx_elements count, ompi_datatype_t *type, int rank,
                  ptrdiff_t displacement, rx_elements target_count, ompi_datatype_t *target_type,
                  ompi_win_t *win)
{
    return TRACED_DATA(
        "MPI_Put",
        inner.osc_put(origin, count, type, rank, displacement, target_count, target_type, win),
        target_count, target_type);
}

static int on_get(void *origin, rx_elements count, ompi_datatype_t *type, int rank,
                  ptrdiff_t displacement, rx_elements target_count, ompi_datatype_t *target_type,
                  ompi_win_t *win)
{
    return TRACED_DATA(
        "MPI_Get",
        inner.osc_get(origin, count, type, rank, displacement, target_count, target_type, win),
        target_count, target_type);
}

static int on_accumulate(const void *origin, rx_elements count, ompi_datatype_t *type, int rank,
                         ptrdiff_t displacement, rx_elements target_count,
                         ompi_datatype_t *target_type, ompi_op_t *op, ompi_win_t *win)
{
    return TRACED_DATA("MPI_Accumulate",
                       inner.osc_accumulate(origin, count, type, rank, displacement, target_count,
                                            target_type, op, win),
                       target_count, target_type);
}

static int on_get_accumulate(const void *origin, rx_elements count, ompi_datatype_t *type,
                             void *result, rx_elements result_count, ompi_datatype_t *result_type,
                             int rank, ptrdiff_t displacement, rx_elements target_count,
                             ompi_datatype_t *target_type, ompi_op_t *op, ompi_win_t *win)
{
    return TRACED_DATA("MPI_Get_accumulate",
                       inner.osc_get_accumulate(origin, count, type, result, result_count,
                                                result_type, rank, displacement, target_count,
                                                target_type, op, win),
                       target_count, target_type);
}

static int on_rput(const void *origin, rx_elements count, ompi_datatype_t *type, int rank,
                   ptrdiff_t displacement, rx_elements target_count, ompi_datatype_t *target_type,
                   ompi_win_t *win, ompi_request_t **request)
{
    return TRACED_DATA("MPI_Rput",
                       inner.osc_rput(origin, count, type, rank, displacement, target_count,
                                      target_type, win, request),
                       target_count, target_type);
}

static int on_rget(void *origin, rx_elements count, ompi_datatype_t *type, int rank,
                   ptrdiff_t displacement, rx_elements target_count, ompi_datatype_t *target_type,
                   ompi_win_t *win, ompi_request_t **request)
{
    return TRACED_DATA("MPI_Rget",
                       inner.osc_rget(origin, count, type, rank, displacement, target_count,
                                      target_type, win, request),
                       target_count, target_type);
}

static int on_raccumulate(const void *origin, rx_elements count, ompi_datatype_t *type, int rank,
                          ptrdiff_t displacement, rx_elements target_count,
                          ompi_datatype_t *target_type, ompi_op_t *op, ompi_win_t *win,
                          ompi_request_t **request)
{
    return TRACED_DATA("MPI_Raccumulate",
                       inner.osc_raccumulate(origin, count, type, rank, displacement, target_count,
                                             target_type, op, win, request),
                       target_count, target_type);
}

static int on_rget_accumulate(const void *origin, rx_elements count, ompi_datatype_t *type,
                              void *result, rx_elements result_count, ompi_datatype_t *result_type,
                              int rank, ptrdiff_t displacement, rx_elements target_count,
                              ompi_datatype_t *target_type, ompi_op_t *op, ompi_win_t *win,
                              ompi_request_t **request)
{
    return TRACED_DATA("MPI_Rget_accumulate",
                       inner.osc_rget_accumulate(origin, count, type, result, result_count,
                                                 result_type, rank, displacement, target_count,
                                                 target_type, op, win, request),
                       target_count, target_type);
}

static int on_fetch_and_op(const void *origin, void *result, ompi_datatype_t *type, int rank,
                           ptrdiff_t displacement, ompi_op_t *op, ompi_win_t *win)
{
    return TRACED_DATA("MPI_Fetch_and_op",
                       inner.osc_fetch_and_op(origin, result, type, rank, displacement, op, win), 1,
                       type);
}

static int on_compare_and_swap(const void *origin, const void *compare, void *result,
                               ompi_datatype_t *type, int rank, ptrdiff_t displacement,
                               ompi_win_t *win)
{
    return TRACED_DATA(
        "MPI_Compare_and_swap",
        inner.osc_compare_and_swap(origin, compare, result, type, rank, displacement, win), 1,
        type);
}

static void trace_epochs(ompi_osc_base_module_t *module)
{
    module->osc_fence = on_fence;
    module->osc_post = on_post;
    module->osc_start = on_start;
    module->osc_complete = on_complete;
    module->osc_wait = on_wait;
    module->osc_lock = on_lock;
    module->osc_unlock = on_unlock;
    module->osc_lock_all = on_lock_all;
    module->osc_unlock_all = on_unlock_all;
    module->osc_flush = on_flush;
    module->osc_flush_local = on_flush_local;
    module->osc_flush_all = on_flush_all;
    module->osc_flush_local_all = on_flush_local_all;
    module->osc_test = on_test;
    module->osc_win_attach = on_attach;
    module->osc_win_detach = on_detach;
}

static void trace_operations(ompi_osc_base_module_t *module)
{
    module->osc_put = on_put;
    module->osc_get = on_get;
    module->osc_accumulate = on_accumulate;
    module->osc_get_accumulate = on_get_accumulate;
    module->osc_rput = on_rput;
    module->osc_rget = on_rget;
    module->osc_raccumulate = on_raccumulate;
    module->osc_rget_accumulate = on_rget_accumulate;
    module->osc_fetch_and_op = on_fetch_and_op;
    module->osc_compare_and_swap = on_compare_and_swap;
}

void rx_trace_install(rx_window *win)
{
    static rx_mutex mutex;
    if (!rx_logs(RX_LOG_EPOCHS))
        return;
    rx_mutex_enter(&mutex);
    if (!inner.osc_put)
        inner = win->super;
    rx_mutex_leave(&mutex);
    trace_epochs(&win->super);
    if (rx_logs(RX_LOG_OPERATIONS))
        trace_operations(&win->super);
}
