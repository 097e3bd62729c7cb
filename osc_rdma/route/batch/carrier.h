/* A window's use of its carrier, for the routes that send messages. */
#ifndef RX_ROUTE_BATCH_CARRIER_H
#define RX_ROUTE_BATCH_CARRIER_H

#include "route/state.h"

rx_status rx_carrier_start(rx_window *win);
void rx_carrier_stop(rx_window *win);

/* Returns how many bytes a batch and its reply may have. */
uint32_t rx_carrier_connect(rx_connection *connection, const rx_peer *peer);

/* Waits for the messages that are unsent now, however many follow them. */
rx_status rx_carrier_await_sends(rx_connection *connection);

/* Waits until the window has no unsent messages. All its ranks must have stopped sending
 * requests. */
void rx_carrier_drain(rx_window *win);

/* The origin's part when a batch comes back with a status, or with its fetched bytes. Under the
 * channel's mutex. Returns an error that must break the window. */
struct rx_channel;
rx_status rx_carrier_take_results(struct rx_channel *channel, const struct rx_header *header,
                                  const void *data, size_t length);

#endif
