/* The component's answer when the host asks who should serve a window. */
#ifndef RX_SETUP_BID_H
#define RX_SETUP_BID_H

#include "host/ompi.h"

/* When the component opens. */
void rx_bid_prepare(void);

/* The priority, or a negative number to stand aside. Collective, and the same on all ranks, since
 * the host does not compare their choices. */
int rx_bid(ompi_communicator_t *comm, int flavor);

/* The host has chosen us. It tells the others nothing, so only the end of MPI shows how many
 * windows have passed us by, and the second function then says so. */
void rx_bid_won(ompi_communicator_t *comm);
void rx_bid_conclude(void);

#endif
