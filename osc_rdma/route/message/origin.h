/* The origin's end of the message route: shipping batches, and waiting for their replies. */
#ifndef RX_ROUTE_MESSAGE_ORIGIN_H
#define RX_ROUTE_MESSAGE_ORIGIN_H

#include "route/message/wire.h"

extern const rx_channel_kind rx_message_channel;

/* The consumer of a wire's replies, given its channel. */
bool rx_message_take_reply(void *context, const void *message, size_t length);

/* Notes what a request of the peer's says about ours. */
void rx_message_take_credit(rx_wire *wire, const rx_header *request);

/* Ships the open batch, and makes sure that a reply will tell when the peer has finished `goal`
 * batches. */
rx_status rx_message_ask(rx_wire *wire, uint64_t goal);

/* Waits until the peer has finished the batches up to a goal of its channel. */
rx_status rx_message_reach(rx_peer *peer, const rx_word *goal);

/* The same on behalf of an operation. For an attempt it only asks, and may give RX_LATER. */
rx_status rx_message_reach_for(rx_peer *peer, const rx_word *goal, const rx_op *op);

/* Sends a signal or an alarm, ahead of any batch. Never waits. */
rx_status rx_message_send_out_of_band(rx_peer *peer, rx_header header, uint64_t payload);

#endif
