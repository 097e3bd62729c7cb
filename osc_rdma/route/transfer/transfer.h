/* Single operations of a window's RMA network, for the rdma route, for locks and signals, and for
 * lock-free accumulates. A failure breaks the window. */
#ifndef RX_ROUTE_TRANSFER_TRANSFER_H
#define RX_ROUTE_TRANSFER_TRANSFER_H

#include "route/transfer/pool.h"
#include "window/wait.h"

/* Waits for a free transfer whose buffer holds `bytes`. */
rx_transfer *rx_transfer_take(rx_peer *peer, uint64_t bytes);

/* The same with no wait, for a transfer that `tries_once`. NULL if none is free. */
rx_transfer *rx_transfer_try(rx_peer *peer, uint64_t bytes);

/* Posts a put or get and gives the transfer up. Returns RX_FINISHED if it is over already, RX_BUSY
 * if it was withdrawn, and otherwise RX_POSTED. */
rx_posting rx_transfer_move(rx_transfer *transfer, bool writing, rx_remote remote, uint64_t bytes);

/* Reads one unit and discards it, with no wait. Returns false if that cannot be posted now. */
bool rx_transfer_probe(rx_peer *peer, rx_remote remote, rx_completion *completion);

/* rx_transfer_signal adds to a word of the peer's state, and waits only until that is posted.
 * rx_transfers_await_signals waits until the signals so far need this process no more. */
void rx_transfer_signal(rx_peer *peer, size_t word, uint64_t delta);
rx_status rx_transfers_await_signals(rx_peer *peer);

/* Raises a notification counter by an atomic, which counts among some traffic. It waits only until
 * that is posted; or else returns false, if it may not wait. */
bool rx_transfer_notify(rx_peer *peer, uint32_t index, rx_traffic *traffic, bool may_wait);

/* Waits for the old value. */
rx_status rx_transfer_atomic(rx_peer *peer, rx_remote remote, rx_atomic atomic, uint64_t *old);

/* Reads any range, and waits for it. */
rx_status rx_transfer_read(rx_peer *peer, rx_remote remote, void *data, uint64_t bytes);

/* Writes a few bytes, and waits until they have landed. Only if puts need no alignment. */
rx_status rx_transfer_write(rx_peer *peer, rx_remote remote, const void *data, uint64_t bytes);

/* Waits for the transfers of some traffic that have been posted so far. */
void rx_transfers_await(rx_peer *peer, rx_pending *unfinished);

/* Waits until the finished puts to one of a peer's endpoints have landed. */
void rx_transfers_flush(rx_peer *peer, rx_endpoint *endpoint);

/* One turn of a wait for something that comes by the window's network. */
void rx_transfers_pause(rx_waiter *waiter);

/* Waits for all transfers of a window. */
void rx_transfers_drain(rx_window *win);

/* Fails the transfers to ranks that have died or are cut off, which a network may never finish. */
void rx_transfers_give_up_dead(rx_window *win);

#endif
