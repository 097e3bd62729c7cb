/* Hands an operation that has been checked to the layer that carries it out. */
#ifndef RX_API_ISSUE_H
#define RX_API_ISSUE_H

#include "accumulate/accumulate.h"

RX_INLINE rx_status rx_issue(rx_peer *peer, const rx_op *op)
{
    return rx_code_is_atomic(op->code) ? rx_accumulate(peer, op) : rx_route_submit(peer, op);
}

#endif
