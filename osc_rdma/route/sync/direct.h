/* Locks and signals by atomics on the words themselves: the CPU's, or a network's by way of the
 * node's leader. Operations are flushed before an unlock or a signal. */
#ifndef RX_ROUTE_SYNC_DIRECT_H
#define RX_ROUTE_SYNC_DIRECT_H

#include "route/sync/table.h"

extern const rx_sync rx_cpu_sync, rx_network_sync;

/* The functions of the CPU's table, for another table that differs only in the signal. */
rx_status rx_cpu_lock(rx_peer *peer, size_t word, rx_lock_attempt attempt, uint64_t *held);
rx_status rx_cpu_unlock(rx_peer *peer, size_t word, uint64_t holder);
rx_status rx_cpu_notify(rx_peer *peer, size_t word, uint64_t delta);
rx_status rx_cpu_swap(rx_peer *peer, size_t word, uint64_t expected, uint64_t desired,
                      uint64_t *seen);

#endif
