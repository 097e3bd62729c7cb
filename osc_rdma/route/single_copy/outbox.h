/* The origin's end of an inbox: posting batches, collecting them, and taking them back. The states
 * of a slot are in route/single_copy/inbox.h. */
#ifndef RX_ROUTE_SINGLE_COPY_OUTBOX_H
#define RX_ROUTE_SINGLE_COPY_OUTBOX_H

#include "route/batch/channel.h"

/* Gives the peer its channel. */
rx_status rx_outbox_open(rx_peer *peer);
void rx_outbox_close(rx_peer *peer);

/* Whether the peer has lately left batches unclaimed, or stalled in one, and we can work in its
 * place. */
bool rx_outbox_is_unattended(const rx_channel *channel);

/* The peer's state for route/single_copy/break_even.h. Racing threads may lose an update. */
typedef struct {
    rx_word bytes, uses;
} rx_break_even;

rx_break_even *rx_outbox_break_even(rx_channel *channel);

/* Has the peer copy the rest of a flat put or get, from a byte on. */
rx_status rx_outbox_lend_copy(rx_channel *channel, const rx_op *op, uint64_t from);

/* Waits until the batches up to a goal of the channel have finished. */
rx_status rx_outbox_reach(rx_channel *channel, const rx_word *goal);

#endif
