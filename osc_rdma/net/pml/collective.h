/* Exchanges on the program's own communicator, through the PML alone.
 *
 * Making a communicator can deadlock with an MPI_Comm_idup that the program has under way, and Open
 * MPI's collectives may make some on first use. So we need neither. */
#ifndef RX_NET_PML_COLLECTIVE_H
#define RX_NET_PML_COLLECTIVE_H

#include "host/ompi.h"

/* Those who take part in an exchange. */
typedef struct {
    ompi_communicator_t *comm;
    int size, own;
    const int *ranks; /* in the communicator; NULL for all of them */
    /* NULL, unless some ranks may miss a reduction. It then tells which take part. Each of those
     * gets at least the data of one rank whose partner is missing. */
    bool (*takes_part)(ompi_group_t *group, int rank);
} rx_team;

RX_INLINE rx_team rx_team_of(ompi_communicator_t *comm)
{
    return (rx_team){comm, ompi_comm_size(comm), ompi_comm_rank(comm), NULL, NULL};
}

/* All of these are barriers, and take a step for each doubling of the team. */

/* `blocks` has one of `size` bytes for each of the team, with this rank's filled in. */
rx_status rx_allgather(const rx_team *team, void *blocks, size_t size);

/* The same where they differ in length: those of place `i` are the blocks from `starts[i]` up to
 * `starts[i + 1]`. */
rx_status rx_allgather_uneven(const rx_team *team, void *blocks, size_t size,
                              const uint32_t *starts);

/* Merges another rank's data into ours. Meeting some rank's data twice must not change the
 * result. */
typedef void rx_merge(void *data, const void *other, size_t size);

/* `spare` has `size` bytes too. */
rx_status rx_allreduce(const rx_team *team, void *data, void *spare, size_t size, rx_merge *merge);

/* One message to or from a place in the team. Both wait for it. */
rx_status rx_team_send(const rx_team *team, int place, const void *data, size_t size);
rx_status rx_team_receive(const rx_team *team, int place, void *data, size_t size);

#endif
