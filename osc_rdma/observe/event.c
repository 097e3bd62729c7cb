#include "observe/event.h"

/* The same for all windows of a process. */
static ompi_osc_base_module_t inner;
static int (*observers[RX_OBSERVER_COUNT])(const rx_event *event);

#define BUFFER(side) rx_pointer(call->side.address), (rx_elements)call->side.count, call->side.type
#define PLACE call->rank, (ptrdiff_t)call->target.address
#define TARGET PLACE, (rx_elements)call->target.count, call->target.type

static int run_data(const rx_event *call)
{
    void *origin = rx_pointer(call->origin.address), *result = rx_pointer(call->result.address);
    switch (call->action) {
    case RX_DO_PUT:
        return call->request ? inner.osc_rput(BUFFER(origin), TARGET, call->host, call->request)
                             : inner.osc_put(BUFFER(origin), TARGET, call->host);
    case RX_DO_GET:
        return call->request ? inner.osc_rget(BUFFER(result), TARGET, call->host, call->request)
                             : inner.osc_get(BUFFER(result), TARGET, call->host);
    case RX_DO_ACCUMULATE:
        return call->request ? inner.osc_raccumulate(BUFFER(origin), TARGET, call->op, call->host,
                                                     call->request)
                             : inner.osc_accumulate(BUFFER(origin), TARGET, call->op, call->host);
    case RX_DO_GET_ACCUMULATE:
        return call->request ? inner.osc_rget_accumulate(BUFFER(origin), BUFFER(result), TARGET,
                                                         call->op, call->host, call->request)
                             : inner.osc_get_accumulate(BUFFER(origin), BUFFER(result), TARGET,
                                                        call->op, call->host);
    case RX_DO_FETCH_AND_OP:
        return inner.osc_fetch_and_op(origin, result, call->target.type, PLACE, call->op,
                                      call->host);
    default:
        return inner.osc_compare_and_swap(origin, call->compare, result, call->target.type, PLACE,
                                          call->host);
    }
}

static int run(const rx_event *call)
{
    switch (call->action) {
    case RX_DO_FENCE:
        return inner.osc_fence(call->assertions, call->host);
    case RX_DO_POST:
        return inner.osc_post(call->group, call->assertions, call->host);
    case RX_DO_START:
        return inner.osc_start(call->group, call->assertions, call->host);
    case RX_DO_COMPLETE:
        return inner.osc_complete(call->host);
    case RX_DO_WAIT:
        return inner.osc_wait(call->host);
    case RX_DO_TEST:
        return inner.osc_test(call->host, call->flag);
    case RX_DO_LOCK:
        return inner.osc_lock(call->exclusive ? MPI_LOCK_EXCLUSIVE : MPI_LOCK_SHARED, call->rank,
                              call->assertions, call->host);
    case RX_DO_UNLOCK:
        return inner.osc_unlock(call->rank, call->host);
    case RX_DO_LOCK_ALL:
        return inner.osc_lock_all(call->assertions, call->host);
    case RX_DO_UNLOCK_ALL:
        return inner.osc_unlock_all(call->host);
    case RX_DO_FLUSH:
        return inner.osc_flush(call->rank, call->host);
    case RX_DO_FLUSH_LOCAL:
        return inner.osc_flush_local(call->rank, call->host);
    case RX_DO_FLUSH_ALL:
        return inner.osc_flush_all(call->host);
    case RX_DO_FLUSH_LOCAL_ALL:
        return inner.osc_flush_local_all(call->host);
    case RX_DO_SYNC:
        return inner.osc_sync(call->host);
    case RX_DO_ATTACH:
        return inner.osc_win_attach(call->host, rx_pointer(call->origin.address),
                                    (size_t)call->origin.count);
    case RX_DO_DETACH:
        return inner.osc_win_detach(call->host, rx_pointer(call->origin.address));
    default:
        return run_data(call);
    }
}

static int hand_to(int first, const rx_event *event)
{
    unsigned left = rx_module_of(rx_window_of(event->host))->observers >> first;
    return left ? observers[first + __builtin_ctz(left)](event) : run(event);
}

int rx_pass_on(rx_observer who, const rx_event *event)
{
    return hand_to((int)who + 1, event);
}

static int begin(const rx_event *event)
{
    return hand_to(0, event);
}

static int on_rput(const void *origin, rx_elements count, ompi_datatype_t *type, int rank,
                   ptrdiff_t displacement, rx_elements target_count, ompi_datatype_t *target_type,
                   ompi_win_t *win, ompi_request_t **request)
{
    return begin(&(rx_event){RX_DO_PUT, request ? "MPI_Rput" : "MPI_Put", win,
                             .origin = {rx_address(origin), (int64_t)count, type}, .rank = rank,
                             .target = {(uint64_t)displacement, (int64_t)target_count, target_type},
                             .request = request});
}

static int on_put(const void *origin, rx_elements count, ompi_datatype_t *type, int rank,
                  ptrdiff_t displacement, rx_elements target_count, ompi_datatype_t *target_type,
                  ompi_win_t *win)
{
    return on_rput(origin, count, type, rank, displacement, target_count, target_type, win, NULL);
}

static int on_rget(void *origin, rx_elements count, ompi_datatype_t *type, int rank,
                   ptrdiff_t displacement, rx_elements target_count, ompi_datatype_t *target_type,
                   ompi_win_t *win, ompi_request_t **request)
{
    return begin(&(rx_event){RX_DO_GET, request ? "MPI_Rget" : "MPI_Get", win,
                             .result = {rx_address(origin), (int64_t)count, type}, .rank = rank,
                             .target = {(uint64_t)displacement, (int64_t)target_count, target_type},
                             .request = request});
}

static int on_get(void *origin, rx_elements count, ompi_datatype_t *type, int rank,
                  ptrdiff_t displacement, rx_elements target_count, ompi_datatype_t *target_type,
                  ompi_win_t *win)
{
    return on_rget(origin, count, type, rank, displacement, target_count, target_type, win, NULL);
}

static int on_raccumulate(const void *origin, rx_elements count, ompi_datatype_t *type, int rank,
                          ptrdiff_t displacement, rx_elements target_count,
                          ompi_datatype_t *target_type, ompi_op_t *op, ompi_win_t *win,
                          ompi_request_t **request)
{
    return begin(&(rx_event){RX_DO_ACCUMULATE, request ? "MPI_Raccumulate" : "MPI_Accumulate", win,
                             .op = op, .origin = {rx_address(origin), (int64_t)count, type},
                             .rank = rank,
                             .target = {(uint64_t)displacement, (int64_t)target_count, target_type},
                             .request = request});
}

static int on_accumulate(const void *origin, rx_elements count, ompi_datatype_t *type, int rank,
                         ptrdiff_t displacement, rx_elements target_count,
                         ompi_datatype_t *target_type, ompi_op_t *op, ompi_win_t *win)
{
    return on_raccumulate(origin, count, type, rank, displacement, target_count, target_type, op,
                          win, NULL);
}

static int on_rget_accumulate(const void *origin, rx_elements count, ompi_datatype_t *type,
                              void *result, rx_elements result_count, ompi_datatype_t *result_type,
                              int rank, ptrdiff_t displacement, rx_elements target_count,
                              ompi_datatype_t *target_type, ompi_op_t *op, ompi_win_t *win,
                              ompi_request_t **request)
{
    return begin(&(rx_event){
        RX_DO_GET_ACCUMULATE, request ? "MPI_Rget_accumulate" : "MPI_Get_accumulate", win, .op = op,
        .origin = {rx_address(origin), (int64_t)count, type},
        .result = {rx_address(result), (int64_t)result_count, result_type}, .rank = rank,
        .target = {(uint64_t)displacement, (int64_t)target_count, target_type},
        .request = request});
}

static int on_get_accumulate(const void *origin, rx_elements count, ompi_datatype_t *type,
                             void *result, rx_elements result_count, ompi_datatype_t *result_type,
                             int rank, ptrdiff_t displacement, rx_elements target_count,
                             ompi_datatype_t *target_type, ompi_op_t *op, ompi_win_t *win)
{
    return on_rget_accumulate(origin, count, type, result, result_count, result_type, rank,
                              displacement, target_count, target_type, op, win, NULL);
}

static int on_fetch_and_op(const void *origin, void *result, ompi_datatype_t *type, int rank,
                           ptrdiff_t displacement, ompi_op_t *op, ompi_win_t *win)
{
    return begin(&(rx_event){RX_DO_FETCH_AND_OP, "MPI_Fetch_and_op", win, .op = op, .rank = rank,
                             .origin = {rx_address(origin), 1, type},
                             .result = {rx_address(result), 1, type},
                             .target = {(uint64_t)displacement, 1, type}});
}

static int on_compare_and_swap(const void *origin, const void *compare, void *result,
                               ompi_datatype_t *type, int rank, ptrdiff_t displacement,
                               ompi_win_t *win)
{
    return begin(&(rx_event){
        RX_DO_COMPARE_AND_SWAP, "MPI_Compare_and_swap", win, .compare = compare, .rank = rank,
        .origin = {rx_address(origin), 1, type}, .result = {rx_address(result), 1, type},
        .target = {(uint64_t)displacement, 1, type}});
}

static int on_fence(int assertions, ompi_win_t *win)
{
    return begin(&(rx_event){RX_DO_FENCE, "MPI_Win_fence", win, .assertions = assertions});
}

static int on_post(ompi_group_t *group, int assertions, ompi_win_t *win)
{
    return begin(
        &(rx_event){RX_DO_POST, "MPI_Win_post", win, .group = group, .assertions = assertions});
}

static int on_start(ompi_group_t *group, int assertions, ompi_win_t *win)
{
    return begin(
        &(rx_event){RX_DO_START, "MPI_Win_start", win, .group = group, .assertions = assertions});
}

static int on_complete(ompi_win_t *win)
{
    return begin(&(rx_event){RX_DO_COMPLETE, "MPI_Win_complete", .host = win});
}

static int on_wait(ompi_win_t *win)
{
    return begin(&(rx_event){RX_DO_WAIT, "MPI_Win_wait", .host = win});
}

static int on_test(ompi_win_t *win, int *flag)
{
    return begin(&(rx_event){RX_DO_TEST, "MPI_Win_test", win, .flag = flag});
}

static int on_lock(int type, int rank, int assertions, ompi_win_t *win)
{
    return begin(&(rx_event){RX_DO_LOCK, "MPI_Win_lock", win,
                             .exclusive = type == MPI_LOCK_EXCLUSIVE, .rank = rank,
                             .assertions = assertions});
}

static int on_unlock(int rank, ompi_win_t *win)
{
    return begin(&(rx_event){RX_DO_UNLOCK, "MPI_Win_unlock", win, .rank = rank});
}

static int on_lock_all(int assertions, ompi_win_t *win)
{
    return begin(&(rx_event){RX_DO_LOCK_ALL, "MPI_Win_lock_all", win, .assertions = assertions});
}

static int on_unlock_all(ompi_win_t *win)
{
    return begin(&(rx_event){RX_DO_UNLOCK_ALL, "MPI_Win_unlock_all", .host = win});
}

static int on_flush(int rank, ompi_win_t *win)
{
    return begin(&(rx_event){RX_DO_FLUSH, "MPI_Win_flush", win, .rank = rank});
}

static int on_flush_local(int rank, ompi_win_t *win)
{
    return begin(&(rx_event){RX_DO_FLUSH_LOCAL, "MPI_Win_flush_local", win, .rank = rank});
}

static int on_flush_all(ompi_win_t *win)
{
    return begin(&(rx_event){RX_DO_FLUSH_ALL, "MPI_Win_flush_all", .host = win});
}

static int on_flush_local_all(ompi_win_t *win)
{
    return begin(&(rx_event){RX_DO_FLUSH_LOCAL_ALL, "MPI_Win_flush_local_all", .host = win});
}

static int on_sync(ompi_win_t *win)
{
    return begin(&(rx_event){RX_DO_SYNC, "MPI_Win_sync", .host = win});
}

static int on_win_attach(ompi_win_t *win, void *base, size_t size)
{
    return begin(&(rx_event){RX_DO_ATTACH, "MPI_Win_attach", win,
                             .origin = {rx_address(base), (int64_t)size, MPI_BYTE}});
}

static int on_win_detach(ompi_win_t *win, const void *base)
{
    return begin(
        &(rx_event){RX_DO_DETACH, "MPI_Win_detach", win, .origin.address = rx_address(base)});
}

void rx_observe(rx_window *win, rx_observer who, int (*function)(const rx_event *event))
{
    static rx_mutex mutex;
    ompi_osc_base_module_t *module = &win->super;
    rx_mutex_enter(&mutex);
    if (!inner.osc_put)
        inner = *module;
    if (!observers[who])
        observers[who] = function;
    rx_mutex_leave(&mutex);
    rx_module_of(win)->observers |= 1U << who;
    module->osc_put = on_put;
    module->osc_rput = on_rput;
    module->osc_get = on_get;
    module->osc_rget = on_rget;
    module->osc_accumulate = on_accumulate;
    module->osc_raccumulate = on_raccumulate;
    module->osc_get_accumulate = on_get_accumulate;
    module->osc_rget_accumulate = on_rget_accumulate;
    module->osc_fetch_and_op = on_fetch_and_op;
    module->osc_compare_and_swap = on_compare_and_swap;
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
