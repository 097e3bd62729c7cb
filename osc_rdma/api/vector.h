/* The shortcut for the commonest call with a derived type: a copy between a dense buffer and one
 * vector of a mapped window. Like those of api/plain.h, it declines whatever it is not sure of. */
#ifndef RX_API_VECTOR_H
#define RX_API_VECTOR_H

#include "host/datatype.h"

/* `code` is RX_PUT, RX_GET or RX_NO_OP. The target's address is the displacement. */
bool rx_copy_mapped_vector(const ompi_win_t *host, int rank, rx_code code, const rx_buffer *own,
                           const rx_buffer *target);

#endif
