/* Contiguous copies to and from a process of this node by Open MPI's smsc framework, which 5.0 and
 * later have. It uses XPMEM where a site has that, and otherwise the kernel's cross-memory calls.
 *
 * KNEM is left out. It needs every region registered, and Open MPI chooses it only where the
 * cross-memory calls are forbidden, which scattered pieces need in any case. */
#ifndef RX_HOST_SMSC_H
#define RX_HOST_SMSC_H

#include "host/ompi.h"

/* All zeros is one that has not been tried. Threads may share it. */
typedef struct {
    void *_Atomic endpoint;
} rx_smsc_peer;

/* Connects on its first call. False on the progress thread, which must keep out of Open MPI. */
bool rx_smsc_reaches(rx_smsc_peer *self, ompi_group_t *group, int rank);

/* Only for a peer that it reaches. */
rx_status rx_smsc_copy(rx_smsc_peer *self, bool writing, uint64_t local, uint64_t remote,
                       uint64_t bytes);

void rx_smsc_close(rx_smsc_peer *self);

#endif
