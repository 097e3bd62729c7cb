/* An MPI call on a window, as a value. The observers and the data path take the same one. */
#ifndef RX_WINDOW_CALL_H
#define RX_WINDOW_CALL_H

#include "core/op.h"
#include "host/datatype.h"

typedef enum {
    RX_DO_PUT,
    RX_DO_GET,
    RX_DO_ACCUMULATE,
    RX_DO_GET_ACCUMULATE,
    RX_DO_FETCH_AND_OP,
    RX_DO_COMPARE_AND_SWAP,
    RX_DO_FENCE,
    RX_DO_POST,
    RX_DO_START,
    RX_DO_COMPLETE,
    RX_DO_WAIT,
    RX_DO_TEST,
    RX_DO_LOCK,
    RX_DO_UNLOCK,
    RX_DO_LOCK_ALL,
    RX_DO_UNLOCK_ALL,
    RX_DO_FLUSH,
    RX_DO_FLUSH_LOCAL,
    RX_DO_FLUSH_ALL,
    RX_DO_FLUSH_LOCAL_ALL,
    RX_DO_SYNC,
    RX_DO_ATTACH,
    RX_DO_DETACH,
    /* On notification counters. The number or value is the result's count, and a value that is read
     * goes to its address. */
    RX_DO_SET_COUNTERS,
    RX_DO_READ_COUNTER,
    RX_DO_RESET_COUNTER,
    RX_DO_AWAIT_COUNTER
} rx_action;

/* The fields that a call does not have are zero. */
typedef struct {
    rx_action action;
    const char *name;
    ompi_win_t *ompi_win;
    int rank, assertions;
    bool exclusive;
    rx_notifies notifies; /* or the counter that it is about */
    ompi_group_t *group;
    int *flag;
    rx_buffer origin, result; /* a get has only a result; attached memory is the origin, in bytes */
    rx_buffer target;         /* its address is the displacement */
    const void *compare;
    ompi_op_t *op;
    ompi_request_t **request;
} rx_call;

RX_INLINE bool rx_call_moves_data(const rx_call *call)
{
    return call->action <= RX_DO_COMPARE_AND_SWAP;
}

RX_INLINE bool rx_call_is_on_counters(const rx_call *call)
{
    return call->action >= RX_DO_SET_COUNTERS;
}

/* This and the rest are only for calls that move data. */
RX_INLINE bool rx_call_accumulates(const rx_call *call)
{
    return call->action >= RX_DO_ACCUMULATE;
}

RX_INLINE bool rx_call_has_one_element(const rx_call *call)
{
    return call->action == RX_DO_FETCH_AND_OP || call->action == RX_DO_COMPARE_AND_SWAP;
}

RX_INLINE bool rx_call_fetches(const rx_call *call)
{
    return call->action != RX_DO_PUT && call->action != RX_DO_ACCUMULATE;
}

/* An accumulate gives RX_PUT if its operation is not one that it may have. */
RX_INLINE rx_code rx_call_code(const rx_call *call)
{
    if (!rx_call_accumulates(call))
        return call->action == RX_DO_PUT ? RX_PUT : RX_GET;
    if (call->action == RX_DO_COMPARE_AND_SWAP)
        return RX_CAS;
    rx_code code = rx_code_of(call->op);
    return code == RX_NO_OP && !rx_call_fetches(call) ? RX_PUT : code;
}

#endif
