/* Whether the headers that we were built with describe the Open MPI that has loaded us. Both
 * functions say so on stderr if they do not. */
#ifndef RX_HOST_ABI_CHECK_H
#define RX_HOST_ABI_CHECK_H

#include "host/ompi.h"

/* Checks Open MPI's series and the sizes of its classes. It is safe in any Open MPI, and runs
 * before anything else of ours. */
bool rx_abi_matches(void);

/* Once MPI has started: the fields and constants that we use, on objects whose contents are known.
 * This notices what sizes do not, and follows no pointer that it has not checked. */
bool rx_abi_objects_match(ompi_communicator_t *comm);

#endif
