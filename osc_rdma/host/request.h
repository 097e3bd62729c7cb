/* The MPI request behind a completion. */
#ifndef RX_HOST_REQUEST_H
#define RX_HOST_REQUEST_H

#include "core/op.h"
#include "host/ompi.h"

/* Returns the completion, with one hold that is the caller's, or NULL with no memory. */
rx_completion *rx_request_new(ompi_win_t *win, const char *call, int target);

/* Drops that hold, and gives the program its request. */
void rx_request_hand_over(rx_completion *completion, rx_status status, ompi_request_t **handle);

/* For an operation that is complete already: the host's one request for all such. */
RX_INLINE void rx_request_done(ompi_request_t **handle)
{
    *handle = &ompi_request_empty;
}

/* Frees the spare requests. */
void rx_requests_trim(void);

#endif
