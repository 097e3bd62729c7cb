/* Processes that have died in a job that goes on, which takes Open MPI's fault tolerance (ULFM). In
 * any other job, and on a host without it, none ever has. */
#ifndef RX_HOST_FAILURES_H
#define RX_HOST_FAILURES_H

#include "host/ompi.h"

/* Whether the job would outlive the death of a process. */
bool rx_host_tolerates_faults(void);

/* How many the host knows of. It learns of more in its progress. */
int rx_count_failed(void);

bool rx_rank_has_failed(ompi_group_t *group, int rank);

/* The lowest, or -1. */
int rx_failed_rank(ompi_group_t *group);

/* Whether it has a dead rank, or has been revoked. */
bool rx_communicator_has_failed(ompi_communicator_t *comm);

#if OPAL_ENABLE_FT_MPI
#include <ompi/mca/coll/base/coll_tags.h>

/* Revoking a communicator spares the tags of the host's recovery, whose first it does not use. */
#define RX_UNREVOKED_TAG(otherwise) MCA_COLL_BASE_TAG_FT_BASE
#define RX_PROC_FAILED_CLASS MPI_ERR_PROC_FAILED
#else
#define RX_UNREVOKED_TAG(otherwise) (otherwise)
#define RX_PROC_FAILED_CLASS MPI_ERR_OTHER
#endif

#endif
