/* Exchanges on the program's own communicator, through the PML alone.
 *
 * Making a communicator can deadlock with an MPI_Comm_idup that the program has under way, and the
 * host's collectives may make some on first use. So we need neither. */
#ifndef RX_HOST_COMM_H
#define RX_HOST_COMM_H

#include "host/ompi.h"

/* Both are collective, and barriers. The second leaves whether the flag was set on any rank. */
rx_status rx_comm_allgather(ompi_communicator_t *comm, const void *mine, void *all, size_t size);
rx_status rx_comm_any(ompi_communicator_t *comm, bool *flag);

/* No receive of the program's matches a negative tag, and the host's own start at -7. */
typedef enum {
    RX_TAG_COLLECTIVE = -6,
    RX_TAG_MESSAGE,
    RX_TAG_NOTICE
} rx_tag;

/* Both give NULL on failure. A receive may be from MPI_ANY_SOURCE. */
ompi_request_t *rx_comm_send(ompi_communicator_t *comm, int rank, rx_tag tag, const void *data,
                             size_t length);
ompi_request_t *rx_comm_receive(ompi_communicator_t *comm, int rank, rx_tag tag, void *data,
                                size_t capacity);

RX_INLINE bool rx_comm_is_done(const ompi_request_t *request)
{
    bool done = REQUEST_COMPLETE(request);
    atomic_thread_fence(memory_order_acquire);
    return done;
}

/* Frees a request that is done, and gives its outcome. */
rx_status rx_comm_finish(ompi_request_t *request);

#endif
