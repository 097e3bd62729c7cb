/* Whether the headers that we were built with describe the Open MPI that has loaded us. Both
 * functions say so on stderr if they do not. */
#ifndef RX_HOST_FIT_H
#define RX_HOST_FIT_H

#include "host/ompi.h"

/* Its series, and the sizes of its classes. Safe in any Open MPI, before anything else of ours. */
bool rx_host_fits(void);

/* Once MPI has started: the fields and constants that we use, on objects whose contents are known.
 * This notices what sizes do not, and follows no pointer that it has not checked. */
bool rx_host_objects_fit(ompi_communicator_t *comm);

#endif
