#include "net/pml/collective.h"

#include <string.h>

#include "host/progress.h"
#include "net/pml/pml.h"

/* Waits for all, though one has failed: the others still use their buffers. */
static rx_status finish_all(ompi_request_t **requests, int count)
{
    rx_status status = RX_OK;
    for (int i = 0; i < count; i++) {
        for (unsigned turns = 0; requests[i] && !rx_pml_is_done(requests[i]);)
            rx_pause(&turns);
        status =
            rx_first_error(status, requests[i] ? rx_pml_finish(requests[i]) : RX_ERR_TRANSPORT);
    }
    return status;
}

static int rank_at(ompi_communicator_t *comm, int64_t distance)
{
    int64_t size = ompi_comm_size(comm);
    return (int)((ompi_comm_rank(comm) + size + distance) % size);
}

/* Bruck's algorithm. Before each round a rank has the blocks from its own up to the distance, in a
 * ring. They go straight to their places, and so in two pieces where they wrap. */
rx_status rx_allgather(ompi_communicator_t *comm, const void *mine, void *all, size_t size)
{
    size_t ranks = (size_t)ompi_comm_size(comm), own = (size_t)ompi_comm_rank(comm);
    char *blocks = all;
    memcpy(blocks + own * size, mine, size);
    rx_status status = RX_OK;
    for (int64_t distance = 1; !status && (size_t)distance < ranks; distance *= 2) {
        int source = rank_at(comm, distance), target = rank_at(comm, -distance), used = 0;
        size_t count = rx_min((size_t)distance, ranks - (size_t)distance);
        size_t in = rx_min(count, ranks - (size_t)source), out = rx_min(count, ranks - own);
        const rx_tag tag = RX_TAG_COLLECTIVE;
        ompi_request_t *requests[4];
        requests[used++] =
            rx_pml_receive(comm, source, tag, blocks + (size_t)source * size, in * size);
        if (in < count)
            requests[used++] = rx_pml_receive(comm, source, tag, blocks, (count - in) * size);
        requests[used++] = rx_pml_send(comm, target, tag, blocks + own * size, out * size);
        if (out < count)
            requests[used++] = rx_pml_send(comm, target, tag, blocks, (count - out) * size);
        status = finish_all(requests, used);
    }
    return status;
}

rx_status rx_allreduce_or(ompi_communicator_t *comm, bool *flag)
{
    rx_status status = RX_OK;
    for (int64_t distance = 1; !status && distance < ompi_comm_size(comm); distance *= 2) {
        bool heard = false;
        ompi_request_t *requests[2];
        requests[0] = rx_pml_receive(comm, rank_at(comm, distance), RX_TAG_COLLECTIVE, &heard, 1);
        requests[1] = rx_pml_send(comm, rank_at(comm, -distance), RX_TAG_COLLECTIVE, flag, 1);
        status = finish_all(requests, 2);
        *flag |= heard;
    }
    return status;
}
