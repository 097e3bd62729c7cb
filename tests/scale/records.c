#include "scale/records.h"

#include "host/ompi.h"

int count_known_processes(void)
{
    ompi_group_t *world = ompi_mpi_comm_world.comm.c_local_group;
    int count = 0;
    for (int rank = 0; rank < ompi_group_size(world); rank++)
        count += ompi_group_peer_lookup_existing(world, rank) != NULL;
    return count;
}
