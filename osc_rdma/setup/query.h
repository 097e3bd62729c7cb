/* The component's answer when Open MPI asks who should serve a window. */
#ifndef RX_SETUP_QUERY_H
#define RX_SETUP_QUERY_H

#include "host/ompi.h"

/* When the component opens. */
void rx_query_prepare(void);

/* The priority, or a negative number to stand aside. Collective, and the same on all ranks, since
 * Open MPI does not compare their choices. */
int rx_query_priority(ompi_communicator_t *comm, int flavor);

/* Open MPI has chosen us. It tells a component nothing if it loses, so only the end of MPI shows
 * how many windows went elsewhere, and a line then says so. */
void rx_query_won(ompi_communicator_t *comm);

#endif
