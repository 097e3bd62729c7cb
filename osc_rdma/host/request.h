/* The MPI request behind a completion. */
#ifndef RX_HOST_REQUEST_H
#define RX_HOST_REQUEST_H

#include "core/op.h"
#include "host/ompi.h"

/* Returns the completion, with one hold that is the caller's, or NULL with no memory. */
rx_completion *rx_request_new(ompi_win_t *win, const char *call, int target);

/* Drops that hold, and gives the program its request. */
void rx_request_hand_over(rx_completion *completion, rx_status status, ompi_request_t **handle);

/* For an operation that is complete already: Open MPI's one request for all such. */
RX_INLINE void rx_request_done(ompi_request_t **handle)
{
    *handle = &ompi_request_empty;
}

typedef struct {
    ompi_win_t *win;
    const char *call;
    int target;
} rx_request_facts;

/* Whether a request of the program's is one of ours, and incomplete. */
bool rx_request_is_under_way(const ompi_request_t *handle, rx_request_facts *facts);

/* Adds to the age of every incomplete request, and tells of those that are then as old as `limit`,
 * with their ages before and after. All times are in nanoseconds. */
void rx_requests_age(uint64_t added, uint64_t limit,
                     void (*tell)(rx_request_facts request, uint64_t before, uint64_t age));

#endif
