#include "host/request_waits.h"

#include "core/clock.h"

static ompi_request_fns_t inner;
static rx_wait_listener *listener;

typedef struct {
    rx_request_facts request;
    uint64_t began; /* 0 if none is ours */
} timing;

static timing begin(size_t count, ompi_request_t *const *requests)
{
    timing self = {0};
    for (size_t i = 0; i < count && !self.began; i++) {
        if (rx_request_is_under_way(requests[i], &self.request))
            self.began = rx_nanoseconds();
    }
    return self;
}

static int end(const timing *self, const char *call, int code)
{
    if (self->began)
        listener(call, self->request, self->began);
    return code;
}

static int on_wait(ompi_request_t **request, ompi_status_public_t *status)
{
    timing self = begin(1, request);
    return end(&self, "MPI_Wait", inner.req_wait(request, status));
}

static int on_wait_any(size_t count, ompi_request_t **requests, int *index,
                       ompi_status_public_t *status)
{
    timing self = begin(count, requests);
    return end(&self, "MPI_Waitany", inner.req_wait_any(count, requests, index, status));
}

static int on_wait_all(size_t count, ompi_request_t **requests, ompi_status_public_t *statuses)
{
    timing self = begin(count, requests);
    return end(&self, "MPI_Waitall", inner.req_wait_all(count, requests, statuses));
}

static int on_wait_some(size_t count, ompi_request_t **requests, int *done, int *indices,
                        ompi_status_public_t *statuses)
{
    timing self = begin(count, requests);
    return end(&self, "MPI_Waitsome",
               inner.req_wait_some(count, requests, done, indices, statuses));
}

void rx_request_waits_watch(rx_wait_listener *wanted)
{
    if (listener)
        ompi_request_functions = inner;
    listener = wanted;
    if (!listener)
        return;
    inner = ompi_request_functions;
    ompi_request_functions.req_wait = on_wait;
    ompi_request_functions.req_wait_any = on_wait_any;
    ompi_request_functions.req_wait_all = on_wait_all;
    ompi_request_functions.req_wait_some = on_wait_some;
}
