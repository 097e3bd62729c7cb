#include "host/contacts.h"

unsigned rx_small_ranks = RX_DEFAULT_SMALL_RANKS;

bool rx_is_contact(ompi_group_t *group, int rank)
{
    int size = ompi_group_size(group), distance = abs(rank - ompi_group_rank(group));
    int around = size - distance;
    if (rx_is_small(size) || !(distance & (distance - 1)) || !(around & (around - 1)))
        return true;
    /* The host makes a record of a far process only on first use. */
    const ompi_proc_t *process = ompi_group_peer_lookup_existing(group, rank);
    return process && OPAL_PROC_ON_LOCAL_NODE(process->super.proc_flags);
}
