/* The size from which a contiguous put or get is faster through the kernel than through the inbox.
 *
 * The kernel copies once but its call is slow, five times so under some security modules and
 * hypervisors. The inbox copies from core to core, at a speed that varies as much with the caches
 * that the two share. Ranks move between cores, so both are timed now and then for each peer. */
#ifndef RX_ROUTE_SINGLE_COPY_BREAK_EVEN_H
#define RX_ROUTE_SINGLE_COPY_BREAK_EVEN_H

#include "route/batch/channel.h"

/* To time the inbox and the kernel, it may read the operation's target a few times. */
bool rx_kernel_is_faster(rx_channel *channel, const rx_op *op);

#endif
