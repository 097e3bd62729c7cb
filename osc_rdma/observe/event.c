#include "observe/event.h"

#include "epoch/counters.h"
#include "host/errors.h"

/* The window's own entry points, which are the same for all windows of a process. */
static ompi_osc_base_module_t inner;
static int (*observers[RX_OBSERVER_COUNT])(const rx_call *call);

static int run(const rx_call *call)
{
    switch (call->action) {
    case RX_DO_FENCE:
        return inner.osc_fence(call->assertions, call->ompi_win);
    case RX_DO_POST:
        return inner.osc_post(call->group, call->assertions, call->ompi_win);
    case RX_DO_START:
        return inner.osc_start(call->group, call->assertions, call->ompi_win);
    case RX_DO_COMPLETE:
        return inner.osc_complete(call->ompi_win);
    case RX_DO_WAIT:
        return inner.osc_wait(call->ompi_win);
    case RX_DO_TEST:
        return inner.osc_test(call->ompi_win, call->flag);
    case RX_DO_LOCK:
        return inner.osc_lock(call->exclusive ? MPI_LOCK_EXCLUSIVE : MPI_LOCK_SHARED, call->rank,
                              call->assertions, call->ompi_win);
    case RX_DO_UNLOCK:
        return inner.osc_unlock(call->rank, call->ompi_win);
    case RX_DO_LOCK_ALL:
        return inner.osc_lock_all(call->assertions, call->ompi_win);
    case RX_DO_UNLOCK_ALL:
        return inner.osc_unlock_all(call->ompi_win);
    case RX_DO_FLUSH:
        return inner.osc_flush(call->rank, call->ompi_win);
    case RX_DO_FLUSH_LOCAL:
        return inner.osc_flush_local(call->rank, call->ompi_win);
    case RX_DO_FLUSH_ALL:
        return inner.osc_flush_all(call->ompi_win);
    case RX_DO_FLUSH_LOCAL_ALL:
        return inner.osc_flush_local_all(call->ompi_win);
    case RX_DO_SYNC:
        return inner.osc_sync(call->ompi_win);
    case RX_DO_ATTACH:
        return inner.osc_win_attach(call->ompi_win, rx_pointer(call->origin.address),
                                    (size_t)call->origin.count);
    case RX_DO_DETACH:
        return inner.osc_win_detach(call->ompi_win, rx_pointer(call->origin.address));
    default:
        if (rx_call_is_on_counters(call))
            return rx_error_class(rx_counters_run(call));
        return rx_module_of(rx_window_of(call->ompi_win))->run_data(call);
    }
}

static int hand_to(int first, const rx_call *call)
{
    unsigned left = rx_module_of(rx_window_of(call->ompi_win))->observers >> first;
    return left ? observers[first + __builtin_ctz(left)](call) : run(call);
}

int rx_pass_on(rx_observer who, const rx_call *call)
{
    return hand_to((int)who + 1, call);
}

int rx_show(const rx_call *call)
{
    RX_IN_CALL();
    return hand_to(0, call);
}

static int on_fence(int assertions, ompi_win_t *win)
{
    return rx_show(&(rx_call){RX_DO_FENCE, "MPI_Win_fence", win, .assertions = assertions});
}

static int on_post(ompi_group_t *group, int assertions, ompi_win_t *win)
{
    return rx_show(
        &(rx_call){RX_DO_POST, "MPI_Win_post", win, .group = group, .assertions = assertions});
}

static int on_start(ompi_group_t *group, int assertions, ompi_win_t *win)
{
    return rx_show(
        &(rx_call){RX_DO_START, "MPI_Win_start", win, .group = group, .assertions = assertions});
}

static int on_complete(ompi_win_t *win)
{
    return rx_show(&(rx_call){RX_DO_COMPLETE, "MPI_Win_complete", .ompi_win = win});
}

static int on_wait(ompi_win_t *win)
{
    return rx_show(&(rx_call){RX_DO_WAIT, "MPI_Win_wait", .ompi_win = win});
}

static int on_test(ompi_win_t *win, int *flag)
{
    return rx_show(&(rx_call){RX_DO_TEST, "MPI_Win_test", win, .flag = flag});
}

static int on_lock(int type, int rank, int assertions, ompi_win_t *win)
{
    return rx_show(&(rx_call){RX_DO_LOCK, "MPI_Win_lock", win,
                              .exclusive = type == MPI_LOCK_EXCLUSIVE, .rank = rank,
                              .assertions = assertions});
}

static int on_unlock(int rank, ompi_win_t *win)
{
    return rx_show(&(rx_call){RX_DO_UNLOCK, "MPI_Win_unlock", win, .rank = rank});
}

static int on_lock_all(int assertions, ompi_win_t *win)
{
    return rx_show(&(rx_call){RX_DO_LOCK_ALL, "MPI_Win_lock_all", win, .assertions = assertions});
}

static int on_unlock_all(ompi_win_t *win)
{
    return rx_show(&(rx_call){RX_DO_UNLOCK_ALL, "MPI_Win_unlock_all", .ompi_win = win});
}

static int on_flush(int rank, ompi_win_t *win)
{
    return rx_show(&(rx_call){RX_DO_FLUSH, "MPI_Win_flush", win, .rank = rank});
}

static int on_flush_local(int rank, ompi_win_t *win)
{
    return rx_show(&(rx_call){RX_DO_FLUSH_LOCAL, "MPI_Win_flush_local", win, .rank = rank});
}

static int on_flush_all(ompi_win_t *win)
{
    return rx_show(&(rx_call){RX_DO_FLUSH_ALL, "MPI_Win_flush_all", .ompi_win = win});
}

static int on_flush_local_all(ompi_win_t *win)
{
    return rx_show(&(rx_call){RX_DO_FLUSH_LOCAL_ALL, "MPI_Win_flush_local_all", .ompi_win = win});
}

static int on_sync(ompi_win_t *win)
{
    return rx_show(&(rx_call){RX_DO_SYNC, "MPI_Win_sync", .ompi_win = win});
}

static int on_win_attach(ompi_win_t *win, void *base, size_t size)
{
    return rx_show(&(rx_call){RX_DO_ATTACH, "MPI_Win_attach", win,
                              .origin = {rx_address(base), (int64_t)size, MPI_BYTE}});
}

static int on_win_detach(ompi_win_t *win, const void *base)
{
    return rx_show(
        &(rx_call){RX_DO_DETACH, "MPI_Win_detach", win, .origin.address = rx_address(base)});
}

void rx_observe(rx_window *win, rx_observer who, int (*function)(const rx_call *call))
{
    static rx_mutex mutex;
    ompi_osc_base_module_t *module = &win->super;
    rx_mutex_enter(&mutex);
    if (!inner.osc_fence)
        inner = *module;
    if (!observers[who])
        observers[who] = function;
    rx_mutex_leave(&mutex);
    rx_module_of(win)->observers |= 1U << who;
    win->takes_shortcuts = false;
    module->osc_fence = on_fence;
    module->osc_post = on_post;
    module->osc_start = on_start;
    module->osc_complete = on_complete;
    module->osc_wait = on_wait;
    module->osc_test = on_test;
    module->osc_lock = on_lock;
    module->osc_unlock = on_unlock;
    module->osc_lock_all = on_lock_all;
    module->osc_unlock_all = on_unlock_all;
    module->osc_flush = on_flush;
    module->osc_flush_local = on_flush_local;
    module->osc_flush_all = on_flush_all;
    module->osc_flush_local_all = on_flush_local_all;
    module->osc_sync = on_sync;
    module->osc_win_attach = on_win_attach;
    module->osc_win_detach = on_win_detach;
}
