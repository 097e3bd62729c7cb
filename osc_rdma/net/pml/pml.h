/* Sends and receives on the program's own communicator, which the program cannot match. */
#ifndef RX_NET_PML_PML_H
#define RX_NET_PML_PML_H

#include "host/ompi.h"

/* No receive of the program's matches a negative tag, and Open MPI's own start at -7. */
typedef enum {
    RX_TAG_COLLECTIVE = -6,
    RX_TAG_MESSAGE,
    RX_TAG_CLOCK, /* these two are the observers' */
    RX_TAG_OBSERVERS,
    RX_TAG_CONTROL
} rx_tag;

bool rx_pml_is_ucx(void);
bool rx_pml_is_ofi(void); /* pml/cm with mtl/ofi */

/* Both give NULL on failure. A receive may be from MPI_ANY_SOURCE. */
ompi_request_t *rx_pml_send(ompi_communicator_t *comm, int rank, rx_tag tag, const void *data,
                            size_t length);
ompi_request_t *rx_pml_receive(ompi_communicator_t *comm, int rank, rx_tag tag, void *data,
                               size_t capacity);

/* Done only once the receiver has matched it. */
ompi_request_t *rx_pml_send_matched(ompi_communicator_t *comm, int rank, rx_tag tag,
                                    const void *data, size_t length);

RX_INLINE bool rx_pml_is_done(const ompi_request_t *request)
{
    bool done = REQUEST_COMPLETE(request);
    atomic_thread_fence(memory_order_acquire);
    return done;
}

/* Waits for a request, which may be NULL, and frees it. Gives the bytes that it has received. */
size_t rx_pml_wait(ompi_request_t *request);

/* Frees a request that is done, and gives its outcome. */
rx_status rx_pml_finish(ompi_request_t *request);

#endif
