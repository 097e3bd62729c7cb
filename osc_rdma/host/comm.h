/* Collectives and point-to-point calls that bypass the user's error handlers and profilers. */
#ifndef RX_HOST_COMM_H
#define RX_HOST_COMM_H

#include "host/ompi.h"

rx_status rx_comm_allgather(ompi_communicator_t *comm, const void *mine, void *all, size_t size);
rx_status rx_comm_sum(ompi_communicator_t *comm, int *value);

/* A communicator of the same ranks. Unlike a duplicate, it runs no attribute callback. */
rx_status rx_comm_private(ompi_communicator_t *comm, ompi_communicator_t **copy);

typedef enum {
    RX_TAG_MESSAGE,
    RX_TAG_ALARM
} rx_tag;

/* Both give NULL on failure. */
ompi_request_t *rx_comm_send(ompi_communicator_t *comm, int rank, rx_tag tag, const void *data,
                             size_t length);
ompi_request_t *rx_comm_receive(ompi_communicator_t *comm, rx_tag tag, void *data, size_t capacity);

RX_INLINE bool rx_comm_is_done(const ompi_request_t *request)
{
    bool done = REQUEST_COMPLETE(request);
    atomic_thread_fence(memory_order_acquire);
    return done;
}

/* Frees a request that is done, and gives its outcome. */
rx_status rx_comm_finish(ompi_request_t *request);

/* Withdraws a receive, waits for that, and frees it. Accepts NULL. */
void rx_comm_withdraw(ompi_request_t *request);

#endif
