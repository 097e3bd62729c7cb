/* The message route: batches that the target carries out when it calls MPI. */
#ifndef RX_ROUTE_MESSAGE_H
#define RX_ROUTE_MESSAGE_H

#include "route/route.h"

extern const rx_route rx_message_route;

rx_status rx_message_start(rx_window *win);
void rx_message_settle(rx_window *win);
void rx_message_stop(rx_window *win);

/* Waits until the peer has finished the batches up to a goal of its channel. */
rx_status rx_message_reach(rx_peer *peer, const rx_word *goal);

/* Whether a transfer that lands in place may be unfinished. */
bool rx_message_has_bulk(const rx_peer *peer);

/* Whether the credits will do for an operation, whatever its encoding takes. */
bool rx_message_has_room(const rx_peer *peer, const rx_op *op);

/* Adds to a word of the peer's state, ahead of any batch. Never waits. */
rx_status rx_message_signal(rx_peer *peer, size_t word, uint64_t delta);

/* Ships the open batch, and waits until it needs this process no more. */
rx_status rx_message_depart(rx_peer *peer);

#endif
