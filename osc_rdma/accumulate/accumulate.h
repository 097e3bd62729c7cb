/* Sends each operation the way that the window's atomicity domain demands.
 *
 * All accumulates that can meet on an element use one mechanism. It depends on the window, the
 * element's type and its address, and never on count, layout, operation or origin. */
#ifndef RX_ACCUMULATE_ACCUMULATE_H
#define RX_ACCUMULATE_ACCUMULATE_H

#include "route/route.h"

/* Finishes the accumulate before it returns, which also keeps accumulates in order. */
rx_status rx_accumulate_by_network(rx_peer *peer, const rx_op *op);

/* In the CPU's domain, whoever carries out an accumulate takes its stripes. */
RX_INLINE rx_status rx_issue(rx_peer *peer, const rx_op *op)
{
    if (RX_UNLIKELY(peer->win->plan.domain != RX_DOMAIN_CPU) && rx_code_is_atomic(op->code))
        return rx_accumulate_by_network(peer, op);
    return rx_route_submit(peer, op);
}

/* The same for an operation whose source or sink is on a device. */
rx_status rx_issue_staged(rx_peer *peer, const rx_op *op);

#endif
