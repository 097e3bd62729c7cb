/* A window's MPI calls as values, for those who observe them.
 *
 * Only a window that has an observer gets these entry points in front of its own, so other windows
 * pay nothing. Each observer is given the call, and passes it on to the next. */
#ifndef RX_OBSERVE_EVENT_H
#define RX_OBSERVE_EVENT_H

#include "host/datatype.h"
#include "setup/module.h"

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
    RX_DO_DETACH
} rx_action;

/* The fields that a call does not have are zero. */
typedef struct {
    rx_action action;
    const char *name;
    ompi_win_t *host;
    int rank, assertions;
    bool exclusive;
    ompi_group_t *group;
    int *flag;
    rx_buffer origin, result; /* a get has only a result; attached memory is the origin, in bytes */
    rx_buffer target;         /* its address is the displacement */
    const void *compare;
    ompi_op_t *op;
    ompi_request_t **request;
} rx_event;

/* In the order in which they are given a call. */
typedef enum {
    RX_TRACER,
    RX_PROFILER,
    RX_CHECKER,
    RX_OBSERVER_COUNT
} rx_observer;

/* Gives a new window an observer, which returns what the call returns. */
void rx_observe(rx_window *win, rx_observer who, int (*function)(const rx_event *event));

/* Hands a call to the observers after `who`, and last to the window. */
int rx_pass_on(rx_observer who, const rx_event *event);

RX_INLINE bool rx_event_moves_data(const rx_event *event)
{
    return event->action <= RX_DO_COMPARE_AND_SWAP;
}

#endif
