/* Finding the key for an address in a peer's window, whatever the peer's route. */
#ifndef RX_ROUTE_TRANSFER_AREA_H
#define RX_ROUTE_TRANSFER_AREA_H

#include "window/peer.h"

/* Memory of a peer that one key covers. */
typedef struct {
    uint64_t low, high;
    bool no_atomics; /* it is on a device, or read-only */
    const void *key;
    _Alignas(uint64_t) unsigned char copy[RX_LARGEST_KEY];
} rx_area;

/* Finds the area around an address of the peer's process. Unless it may wait, it can give
 * RX_MUST_WAIT. */
rx_status rx_area_find(rx_peer *peer, uint64_t address, bool may_wait, rx_area *area);

#endif
