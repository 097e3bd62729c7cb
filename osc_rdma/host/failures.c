#include "host/failures.h"

#if OPAL_ENABLE_FT_MPI
#include <ompi/runtime/params.h>

/* Open MPI 4.1 lacks these symbols. They are weak so that it can still load a plug-in for 5.0,
 * which then says that it does not fit. */
#pragma weak ompi_ftmpi_enabled
#pragma weak ompi_group_afp_mutex
#pragma weak ompi_group_all_failed_procs

bool rx_ompi_tolerates_faults(void)
{
    return ompi_ftmpi_enabled;
}

int rx_count_failed(void)
{
    if (!ompi_ftmpi_enabled)
        return 0;
    opal_mutex_lock(&ompi_group_afp_mutex);
    int count = ompi_group_all_failed_procs ? ompi_group_size(ompi_group_all_failed_procs) : 0;
    opal_mutex_unlock(&ompi_group_afp_mutex);
    return count;
}

bool rx_rank_has_failed(ompi_group_t *group, int rank)
{
    ompi_proc_t *process = (ompi_proc_t *)ompi_proc_lookup(ompi_group_get_proc_name(group, rank));
    return process && !ompi_proc_is_active(process);
}

static bool is_revoked(ompi_communicator_t *comm)
{
    return ompi_ftmpi_enabled && ompi_comm_is_revoked(comm);
}

#else

bool rx_ompi_tolerates_faults(void)
{
    return false;
}

int rx_count_failed(void)
{
    return 0;
}

bool rx_rank_has_failed(ompi_group_t *group, int rank)
{
    (void)group;
    (void)rank;
    return false;
}

static bool is_revoked(ompi_communicator_t *comm)
{
    (void)comm;
    return false;
}

#endif

int rx_failed_rank(ompi_group_t *group)
{
    int size = rx_count_failed() ? ompi_group_size(group) : 0;
    for (int rank = 0; rank < size; rank++) {
        if (rx_rank_has_failed(group, rank))
            return rank;
    }
    return -1;
}

bool rx_communicator_has_failed(ompi_communicator_t *comm)
{
    return is_revoked(comm) || rx_failed_rank(comm->c_local_group) >= 0;
}

/* Duplicating fails only if the communicator has failed, and then the window's creation fails by
 * itself. */
ompi_communicator_t *rx_communicator_for_window(ompi_communicator_t *comm)
{
    ompi_communicator_t *own;
    if (rx_ompi_tolerates_faults() && !rx_communicator_has_failed(comm) &&
        !ompi_comm_dup(comm, &own))
        return own;
    OBJ_RETAIN(comm);
    return comm;
}
