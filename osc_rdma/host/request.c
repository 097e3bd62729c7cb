#include "host/request.h"

#include <stdlib.h>

#include "host/errors.h"
#include "host/finalize.h"
#include "host/log.h"

typedef struct {
    ompi_request_t super;
    rx_completion completion;
    const char *call;
    int target;
    rx_word owners; /* the user and the operation: either may finish first */
} request;

static void disown(request *self)
{
    if (rx_count(&self->owners, -1))
        return;
    OMPI_REQUEST_FINI(&self->super);
    OBJ_DESTRUCT(&self->super);
    free(self);
}

static int on_free(ompi_request_t **handle)
{
    /* A waiter then sees the results, whatever barriers the host's wait has. */
    (void)atomic_load_explicit(&((request *)*handle)->completion.count, memory_order_acquire);
    disown((request *)*handle);
    *handle = MPI_REQUEST_NULL;
    return OMPI_SUCCESS;
}

static void explain(const request *self, const char *text)
{
    const ompi_win_t *win = self->super.req_mpi_object.win;
    if (rx_host_errors_are_fatal(win) || rx_logs(RX_LOG_ERRORS))
        rx_say("%s on rank %d: its request for rank %d %s", self->call,
               ompi_group_rank(win->w_group), self->target, text);
}

static int on_cancel(ompi_request_t *handle, int complete)
{
    (void)complete;
    const request *self = (request *)handle;
    rx_say("MPI_Cancel: the request of %s cannot be cancelled. Wait for it instead.", self->call);
    return MPI_ERR_REQUEST;
}

static void on_complete(rx_completion *completion)
{
    request *self = (request *)((char *)completion - offsetof(request, completion));
    if (completion->status && !completion->explained && !rx_host_is_ending())
        explain(self, completion->status == RX_ERR_RANGE
                          ? "names memory that has been detached. Detach a region only once all "
                            "accesses to it are complete."
                          : "has failed in transport. Check that rank's host, its memory and the "
                            "network.");
    self->super.req_status.MPI_ERROR = rx_error_class(completion->status);
    /* 5.0 marks the request with no barrier, so a waiter could see that before the data. */
    atomic_thread_fence(memory_order_release);
    ompi_request_complete(&self->super, true);
    disown(self);
}

rx_completion *rx_request_new(ompi_win_t *win, const char *call, int target,
                              ompi_request_t **handle)
{
    request *self = malloc(sizeof *self);
    if (!self)
        return NULL;
    OBJ_CONSTRUCT(&self->super, ompi_request_t);
    OMPI_REQUEST_INIT(&self->super, false);
    self->super.req_type = OMPI_REQUEST_WIN;
    self->super.req_state = OMPI_REQUEST_ACTIVE;
    self->super.req_status = ompi_status_empty;
    self->super.req_mpi_object.win = win;
    self->super.req_free = on_free;
    self->super.req_cancel = on_cancel;
    atomic_init(&self->completion.count, 1);
    atomic_init(&self->completion.status, RX_OK);
    atomic_init(&self->completion.explained, false);
    self->completion.complete = on_complete;
    self->call = call;
    self->target = target;
    atomic_init(&self->owners, 2);
    *handle = &self->super;
    return &self->completion;
}
