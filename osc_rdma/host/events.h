/* The host's libevent. */
#ifndef RX_HOST_EVENTS_H
#define RX_HOST_EVENTS_H

#include "host/ompi.h"

#if OMPI_MAJOR_VERSION >= 5
#include <opal/util/event.h>
#else
#include <opal/mca/event/event.h>
#endif

/* The one that Open MPI 4.1 bundles cannot tell which events there are, or which is running. */
#if defined(LIBEVENT_VERSION_NUMBER) && LIBEVENT_VERSION_NUMBER >= 0x02010200
#define RX_EVENTS_ARE_VISIBLE
#endif

#endif
