/* What an entry point gives back to Open MPI. */
#ifndef RX_API_STATUS_H
#define RX_API_STATUS_H

#include "host/errors.h"

RX_INLINE int rx_return(rx_status status)
{
    return RX_LIKELY(!status) ? MPI_SUCCESS : rx_error_class(status);
}

#endif
