/* Locks and signals as records in the batches of the message route. Only the lock of MPI_Win_lock
 * is taken in this way. */
#ifndef RX_ROUTE_MESSAGE_SYNC_H
#define RX_ROUTE_MESSAGE_SYNC_H

#include "route/sync/table.h"

extern const rx_sync rx_message_sync;

/* The table's functions, for another table that differs only in the unlock and the signal. */
rx_status rx_message_lock(rx_peer *peer, size_t word, rx_lock_attempt attempt, uint64_t *held);
rx_status rx_message_notify(rx_peer *peer, size_t word, uint64_t delta);
rx_status rx_message_wait_for_grant(rx_peer *peer);
rx_status rx_message_drain_sends(rx_peer *peer, bool only_notified);

#endif
