/* The doorbell: a UDP socket that the progress thread sleeps on, whichever network carries the
 * messages. A ring wakes the thread, and nothing in it is read. */
#ifndef RX_NET_IP_DOORBELL_H
#define RX_NET_IP_DOORBELL_H

#include "net/address_table.h"
#include "net/ip/interfaces.h"

/* The start of an address in an address table. */
typedef struct {
    rx_ip_places places;
    uint32_t key; /* the kernel drops a datagram that does not start with it */
    uint32_t unused;
} rx_doorbell;

/* Whether this process will have a thread, and so should be rung. */
void rx_doorbell_configure(bool is_heard);

/* Writes a carrier's address: our doorbell, and then the carrier's own `address`. The first call
 * opens the doorbell, which has no places if that fails. */
size_t rx_doorbell_write_address(void *address_record, const void *address, size_t length);

/* Successive rings of one wait, which `count` numbers from 1, try the places in turn. */
void rx_doorbell_ring(rx_address_table *address_table, const rx_entry *process, unsigned count);

void rx_doorbell_close(void);

#endif
