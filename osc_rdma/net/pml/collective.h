/* Exchanges on the program's own communicator, through the PML alone.
 *
 * Making a communicator can deadlock with an MPI_Comm_idup that the program has under way, and the
 * host's collectives may make some on first use. So we need neither. */
#ifndef RX_NET_PML_COLLECTIVE_H
#define RX_NET_PML_COLLECTIVE_H

#include "host/ompi.h"

/* Both are collective, and barriers. The second leaves whether the flag was set on any rank. */
rx_status rx_allgather(ompi_communicator_t *comm, const void *mine, void *all, size_t size);
rx_status rx_allreduce_or(ompi_communicator_t *comm, bool *flag);

#endif
