/* Processes that have died in a job that goes on, which takes Open MPI's fault tolerance (ULFM). In
 * any other job, and on an Open MPI without it, none ever has. */
#ifndef RX_HOST_FAILURES_H
#define RX_HOST_FAILURES_H

#include "host/ompi.h"

/* Whether the job would outlive the death of a process. */
bool rx_ompi_tolerates_faults(void);

/* How many dead processes Open MPI knows of. It learns of more in its progress. */
int rx_count_failed(void);

bool rx_rank_has_failed(ompi_group_t *group, int rank);

/* The lowest dead rank of a group, or -1. */
int rx_failed_rank(ompi_group_t *group);

/* Whether it has a dead rank, or has been revoked. */
bool rx_communicator_has_failed(ompi_communicator_t *comm);

/* Collective. A communicator for a window's own messages, which the program cannot revoke: under
 * fault tolerance a duplicate, and otherwise the same one. The caller releases it. */
ompi_communicator_t *rx_communicator_for_window(ompi_communicator_t *comm);

#if OPAL_ENABLE_FT_MPI
#define RX_PROC_FAILED_CLASS MPI_ERR_PROC_FAILED
#else
#define RX_PROC_FAILED_CLASS MPI_ERR_OTHER
#endif

#endif
