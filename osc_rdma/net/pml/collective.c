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

/* The place in the team at a distance from ours, in a ring. */
static int place_at(const rx_team *team, int64_t distance)
{
    return (int)(((int64_t)team->own + team->size + distance) % team->size);
}

static int rank_at(const rx_team *team, int64_t distance)
{
    return team->ranks ? team->ranks[place_at(team, distance)] : place_at(team, distance);
}

/* Bruck's algorithm. Before each round a rank has the blocks from its own up to the distance, in a
 * ring. They go straight to their places, and so in two pieces where they wrap. */
rx_status rx_allgather(const rx_team *team, void *blocks, size_t size)
{
    const rx_tag tag = RX_TAG_COLLECTIVE;
    ompi_communicator_t *comm = team->comm;
    size_t places = (size_t)team->size, own = (size_t)team->own;
    rx_status status = RX_OK;
    for (int64_t distance = 1; !status && distance < team->size; distance *= 2) {
        int source = rank_at(team, distance), target = rank_at(team, -distance), used = 0;
        size_t first = (size_t)place_at(team, distance);
        size_t count = rx_min((size_t)distance, places - (size_t)distance);
        size_t in = rx_min(count, places - first), out = rx_min(count, places - own);
        ompi_request_t *requests[4];
        requests[used++] =
            rx_pml_receive(comm, source, tag, (char *)blocks + first * size, in * size);
        if (in < count)
            requests[used++] = rx_pml_receive(comm, source, tag, blocks, (count - in) * size);
        requests[used++] = rx_pml_send(comm, target, tag, (char *)blocks + own * size, out * size);
        if (out < count)
            requests[used++] = rx_pml_send(comm, target, tag, blocks, (count - out) * size);
        status = finish_all(requests, used);
    }
    return status;
}

static bool is_there(const rx_team *team, int rank)
{
    return !team->takes_part || team->takes_part(team->comm->c_local_group, rank);
}

rx_status rx_allreduce(const rx_team *team, void *data, void *spare, size_t size, rx_merge *merge)
{
    rx_status status = RX_OK;
    for (int64_t distance = 1; !status && distance < team->size; distance *= 2) {
        int source = rank_at(team, distance), target = rank_at(team, -distance), used = 0;
        bool hears = is_there(team, source);
        ompi_request_t *requests[2];
        if (hears)
            requests[used++] = rx_pml_receive(team->comm, source, RX_TAG_COLLECTIVE, spare, size);
        if (is_there(team, target))
            requests[used++] = rx_pml_send(team->comm, target, RX_TAG_COLLECTIVE, data, size);
        status = finish_all(requests, used);
        if (!status && hears)
            merge(data, spare, size);
    }
    return status;
}
