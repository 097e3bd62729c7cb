#include "host/request.h"

#include <stdlib.h>

#include "host/host.h"

typedef struct {
    ompi_request_t super;
    rx_ticket ticket;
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
    disown((request *)*handle);
    *handle = MPI_REQUEST_NULL;
    return OMPI_SUCCESS;
}

static int on_cancel(ompi_request_t *handle, int complete)
{
    (void)handle;
    (void)complete;
    return MPI_ERR_REQUEST;
}

static void on_complete(rx_ticket *ticket)
{
    request *self = (request *)((char *)ticket - offsetof(request, ticket));
    self->super.req_status.MPI_ERROR = rx_error_class(ticket->status);
    ompi_request_complete(&self->super, true);
    disown(self);
}

rx_ticket *rx_request_new(ompi_win_t *win, ompi_request_t **handle)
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
    atomic_init(&self->ticket.parts, 1);
    atomic_init(&self->ticket.status, RX_OK);
    self->ticket.complete = on_complete;
    atomic_init(&self->owners, 2);
    *handle = &self->super;
    return &self->ticket;
}
