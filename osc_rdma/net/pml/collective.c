#include "net/pml/collective.h"

#include "host/failures.h"
#include "net/pml/pml.h"
#include "progress/poll.h"

enum {
    TURNS_BETWEEN_CHECKS = 1024
};

/* Under fault tolerance any rank's death ends the wait, since its partners will have given up. */
static rx_status finish(const rx_team *team, ompi_request_t *request)
{
    if (!request)
        return RX_ERR_TRANSPORT;
    for (unsigned turns = 0; !rx_pml_is_done(request);) {
        rx_pause(&turns);
        if (turns % TURNS_BETWEEN_CHECKS == 0 && rx_communicator_has_failed(team->comm)) {
            ompi_request_cancel(request);
            ompi_request_free(&request);
            return RX_ERR_TRANSPORT;
        }
    }
    return rx_pml_finish(request);
}

/* Waits for all, though one has failed: the others still use their buffers. */
static rx_status finish_all(const rx_team *team, ompi_request_t **requests, int count)
{
    rx_status status = RX_OK;
    for (int i = 0; i < count; i++)
        status = rx_first_error(status, finish(team, requests[i]));
    return status;
}

/* With the hint mpi_assert_allow_overtaking, Open MPI 4.1 lets even our messages pass each other.
 * Each must then be matched before the next to that rank is sent. */
static bool may_overtake(const rx_team *team)
{
    return OMPI_COMM_CHECK_ASSERT_ALLOW_OVERTAKE(team->comm);
}

static int rank_at(const rx_team *team, int place)
{
    return team->ranks ? team->ranks[place] : place;
}

static ompi_request_t *start_send(const rx_team *team, int place, const void *data, size_t size)
{
    return (may_overtake(team) ? rx_pml_send_matched : rx_pml_send)(
        team->comm, rank_at(team, place), RX_TAG_COLLECTIVE, data, size);
}

static ompi_request_t *start_receive(const rx_team *team, int place, void *data, size_t size)
{
    return rx_pml_receive(team->comm, rank_at(team, place), RX_TAG_COLLECTIVE, data, size);
}

rx_status rx_team_send(const rx_team *team, int place, const void *data, size_t size)
{
    return finish(team, start_send(team, place, data, size));
}

rx_status rx_team_receive(const rx_team *team, int place, void *data, size_t size)
{
    return finish(team, start_receive(team, place, data, size));
}

/* The place in the team at a distance from ours, in a ring. */
static int place_at(const rx_team *team, int64_t distance)
{
    return (int)(((int64_t)team->own + team->size + distance) % team->size);
}

/* Where the blocks of some consecutive places lie. If the places wrap round, the `rest` starts at
 * the first byte. */
typedef struct {
    size_t offset, bytes, rest;
    bool wraps;
} run;

static run run_of(const rx_team *team, int64_t first, int64_t count, size_t size,
                  const uint32_t *starts)
{
    int64_t end = (int64_t)rx_min((uint64_t)(first + count), (uint64_t)team->size),
            beyond = first + count - end;
    size_t low = starts ? starts[first] : (size_t)first, high = starts ? starts[end] : (size_t)end;
    return (run){low * size, (high - low) * size, (starts ? starts[beyond] : (size_t)beyond) * size,
                 beyond > 0};
}

/* Bruck's algorithm. Before each round a rank has the blocks from its own up to the distance, in a
 * ring. They go directly to their places, and so in two pieces where they wrap. */
static rx_status gather(const rx_team *team, char *blocks, size_t size, const uint32_t *starts)
{
    rx_status status = RX_OK;
    for (int64_t distance = 1; !status && distance < team->size; distance *= 2) {
        int source = place_at(team, distance), target = place_at(team, -distance), used = 0;
        int64_t count = (int64_t)rx_min((uint64_t)distance, (uint64_t)(team->size - distance));
        run in = run_of(team, source, count, size, starts),
            out = run_of(team, team->own, count, size, starts);
        ompi_request_t *requests[4];
        requests[used++] = start_receive(team, source, blocks + in.offset, in.bytes);
        if (in.wraps)
            requests[used++] = start_receive(team, source, blocks, in.rest);
        requests[used++] = start_send(team, target, blocks + out.offset, out.bytes);
        if (out.wraps && may_overtake(team))
            status = finish(team, requests[--used]);
        if (out.wraps)
            requests[used++] = start_send(team, target, blocks, out.rest);
        status = rx_first_error(status, finish_all(team, requests, used));
    }
    return status;
}

rx_status rx_allgather(const rx_team *team, void *blocks, size_t size)
{
    return gather(team, blocks, size, NULL);
}

rx_status rx_allgather_uneven(const rx_team *team, void *blocks, size_t size,
                              const uint32_t *starts)
{
    return gather(team, blocks, size, starts);
}

static bool is_there(const rx_team *team, int place)
{
    return !team->takes_part || team->takes_part(team->comm->c_local_group, rank_at(team, place));
}

rx_status rx_allreduce(const rx_team *team, void *data, void *spare, size_t size, rx_merge *merge)
{
    rx_status status = RX_OK;
    for (int64_t distance = 1; !status && distance < team->size; distance *= 2) {
        int source = place_at(team, distance), target = place_at(team, -distance), used = 0;
        bool hears = is_there(team, source);
        ompi_request_t *requests[2];
        if (hears)
            requests[used++] = start_receive(team, source, spare, size);
        if (is_there(team, target))
            requests[used++] = start_send(team, target, data, size);
        status = finish_all(team, requests, used);
        if (!status && hears)
            merge(data, spare, size);
    }
    return status;
}
