/* The running Open MPI: where this process stands in its job. */
#ifndef RX_HOST_JOB_H
#define RX_HOST_JOB_H

#include "host/ompi.h"

/* What Open MPI's shared-memory BTL may yet need of /dev/shm. Its files there are sparse, so it
 * dies of SIGBUS if others take the room. */
uint64_t rx_ompi_shared_bytes(void);

/* How many processes the job has, in all and on this node. */
size_t rx_ompi_job_size(void);
size_t rx_ompi_node_size(void);

/* Whether the job has other processes on this node. */
bool rx_ompi_has_neighbours(void);

/* The same on all processes that Open MPI takes to share a node. */
uint64_t rx_ompi_node(void);

/* This process's number in its job, which is its rank in MPI_COMM_WORLD. */
unsigned rx_ompi_process(void);

/* A number that names something to other processes. It is never 0, no two of one process are the
 * same, and those of different processes start at random places. */
uint64_t rx_new_identity(void);

#endif
