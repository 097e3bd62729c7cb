#include "host/sampled_peers.h"

unsigned rx_small_ranks = RX_DEFAULT_SMALL_RANKS;

bool rx_group_is_one_job(ompi_group_t *group)
{
    for (int rank = 0; rank < ompi_group_size(group); rank++) {
        if (ompi_group_get_proc_name(group, rank).jobid != OPAL_PROC_MY_NAME.jobid)
            return false;
    }
    return true;
}

/* Open MPI makes a record of a far process only on first use. */
bool rx_shares_node(ompi_group_t *group, int rank)
{
    const ompi_proc_t *process = ompi_group_peer_lookup_existing(group, rank);
    return process && OPAL_PROC_ON_LOCAL_NODE(process->super.proc_flags);
}

bool rx_is_sampled_peer(ompi_group_t *group, int rank)
{
    int size = ompi_group_size(group), distance = abs(rank - ompi_group_rank(group));
    int around = size - distance;
    return rx_is_small(size) || !(distance & (distance - 1)) || !(around & (around - 1)) ||
           rx_shares_node(group, rank);
}
