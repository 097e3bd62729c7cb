/* The entry point of librdmax's calls. No binding of Open MPI has checked their arguments. */
#include "host/ompi.h"

#include "api/extension.h"

#include "api/data.h"
#include "api/status.h"
#include "epoch/counters.h"
#include "epoch/epoch.h"
#include "host/request.h"
#include "observe/event.h"

static rx_buffer buffer_of(rdmax_buffer given)
{
    return (rx_buffer){(uint64_t)given.address, given.count, given.type};
}

static rx_status check_index(const rx_window *win, const rdmax_call *given, int rank)
{
    int count = rx_counters_count(win, rank);
    if (given->index >= 0 && given->index < count)
        return RX_OK;
    return rx_fail(win, RX_ERR_ARGUMENT, given->name,
                   "there is no counter %d, since MPIX_Win_set_num_notify has given rank %d %d",
                   given->index, rank, count);
}

static rx_status check_operation(rx_window *win, const rdmax_call *given)
{
    if (!rx_window_has_rank(win, given->rank))
        return rx_epoch_refuse_rank(win, given->rank, given->name);
    rx_access access = rx_epochs_of(win)->access;
    if (access != RX_ACCESS_LOCK_ALL &&
        !(access == RX_ACCESS_LOCK && rx_target_is_open(rx_peer_find(win, given->rank))))
        return rx_fail(win, RX_ERR_SYNC, given->name, "it needs a lock of rank %d: %s", given->rank,
                       rx_epoch_describe(win));
    return check_index(win, given, given->rank);
}

static int run(const rx_window *win, const rx_call *call)
{
    if (RX_UNLIKELY(rx_module_of(win)->observers))
        return rx_show(call);
    return rx_call_moves_data(call) ? rx_module_of(win)->run_data(call)
                                    : rx_return(rx_counters_run(call));
}

static int operate(rx_window *win, const rdmax_call *given)
{
    static const rx_action actions[] = {[RDMAX_PUT] = RX_DO_PUT,
                                        [RDMAX_GET] = RX_DO_GET,
                                        [RDMAX_ACCUMULATE] = RX_DO_ACCUMULATE,
                                        [RDMAX_GET_ACCUMULATE] = RX_DO_GET_ACCUMULATE};
    ompi_request_t **request = given->output;
    rx_status status = given->rank == MPI_PROC_NULL ? RX_OK : check_operation(win, given);
    if (request && status)
        *request = MPI_REQUEST_NULL;
    else if (request)
        rx_request_done(request);
    if (status || given->rank == MPI_PROC_NULL)
        return rx_return(status);
    return run(win, &(rx_call){actions[given->action], given->name, given->win, given->rank, 0,
                               false, rx_notifying(given->index), NULL, NULL,
                               buffer_of(given->origin), buffer_of(given->result),
                               buffer_of(given->target), NULL, given->op, request});
}

static int use_counter(const rx_window *win, const rdmax_call *given, rx_action action)
{
    rx_status status = check_index(win, given, win->rank);
    if (status)
        return rx_return(status);
    return run(win,
               &(rx_call){action, given->name, given->win, .notifies = rx_notifying(given->index),
                          .result = {rx_address(given->output), given->value, NULL}});
}

static bool lacks_output(const rdmax_call *given)
{
    return !given->output && (given->has_request || (given->action >= RDMAX_COUNT_COUNTERS &&
                                                     given->action != RDMAX_AWAIT_COUNTER));
}

int rdmax_extension_1(const rdmax_call *call)
{
    if (!rx_serves_window(call->win))
        return RDMAX_NOT_SERVED;
    RX_IN_CALL();
    rx_window *win = rx_window_of(call->win);
    if (lacks_output(call))
        return rx_return(rx_fail(win, RX_ERR_ARGUMENT, call->name, "its last argument is NULL"));
    switch (call->action) {
    case RDMAX_SET_COUNTERS:
        return run(win, &(rx_call){RX_DO_SET_COUNTERS, call->name, call->win,
                                   .result.count = call->value});
    case RDMAX_COUNT_COUNTERS:
        if (!rx_window_has_rank(win, call->rank))
            return rx_return(rx_epoch_refuse_rank(win, call->rank, call->name));
        *(int *)call->output = rx_counters_count(win, call->rank);
        return MPI_SUCCESS;
    case RDMAX_READ_COUNTER:
        return use_counter(win, call, RX_DO_READ_COUNTER);
    case RDMAX_RESET_COUNTER:
        return use_counter(win, call, RX_DO_RESET_COUNTER);
    case RDMAX_AWAIT_COUNTER:
        return use_counter(win, call, RX_DO_AWAIT_COUNTER);
    default:
        return operate(win, call);
    }
}
