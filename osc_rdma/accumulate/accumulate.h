/* Sends each accumulate the way that the window's atomicity domain demands.
 *
 * All accumulates that can meet on an element use one mechanism. It depends on the window, the
 * element's type and its address, and never on count, layout, operation or origin. */
#ifndef RX_ACCUMULATE_ACCUMULATE_H
#define RX_ACCUMULATE_ACCUMULATE_H

#include "route/route.h"

typedef enum {
    RX_DOMAIN_CPU,      /* whoever carries out an accumulate takes its stripes */
    RX_DOMAIN_NETWORK,  /* the target's update lock: see route/sync/update.h */
    RX_DOMAIN_LOCK_FREE /* the network's atomics where they reach, and else that lock */
} rx_domain;

typedef struct {
    rx_window_with_routes super;
    rx_domain domain;
} rx_window_with_domain;

RX_INLINE rx_domain *rx_domain_of(const rx_window *win)
{
    return &((rx_window_with_domain *)win)->domain;
}

/* Whether an accumulate needs no more than its route, or its stripes, to be atomic. */
RX_INLINE bool rx_accumulates_by_cpu(const rx_window *win)
{
    return *rx_domain_of(win) == RX_DOMAIN_CPU;
}

/* Whether an accumulate is atomic in any batch that is open for the peer. */
RX_INLINE bool rx_accumulates_in_batches(const rx_peer *peer)
{
    rx_domain domain = *rx_domain_of(peer->win);
    return domain == RX_DOMAIN_CPU || (domain == RX_DOMAIN_NETWORK && rx_route_can_offer(peer));
}

/* Finishes the accumulate before it returns, unless the route takes it as an offer and so keeps it
 * in order. */
rx_status rx_accumulate_by_network(rx_peer *peer, const rx_op *op);

/* Issues an operation of any kind, whose arguments, epoch and range have been checked. */
RX_INLINE rx_status rx_issue(rx_peer *peer, const rx_op *op)
{
    if (RX_LIKELY(!rx_code_is_atomic(op->code) || rx_accumulates_by_cpu(peer->win)))
        return rx_route_submit(peer, op);
    return rx_accumulate_by_network(peer, op);
}

#endif
