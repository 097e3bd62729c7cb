/* This process's port, which serves all its windows, and the other processes as it reaches them. */
#ifndef RX_NET_OFI_PEERS_H
#define RX_NET_OFI_PEERS_H

#include "net/address_table.h"
#include "net/lock.h"
#include "net/ofi/port.h"

typedef struct {
    pthread_mutex_t lock; /* see net/lock.h; for the port and the peers */
    rx_ofi_port port;
    rx_address_table address_table; /* an address in it is a doorbell, and then an rx_ofi_address */
    rx_ofi_memory everything;       /* see rx_ofi_accept_puts */
} rx_ofi_state;

extern __attribute__((visibility("hidden"))) rx_ofi_state rx_ofi;

typedef struct {
    uint64_t put_key; /* or 0 if it accepts no puts of the carrier */
    char name[RX_OFI_NAME_BYTES];
} rx_ofi_address;

typedef struct {
    rx_entry super;
    fi_addr_t address;
    rx_word put_key; /* 0 until it is entered */
    bool is_entered, has_failed;
} rx_ofi_peer;

/* NULL with no memory, or unless we have its address. */
rx_ofi_peer *rx_ofi_peer_of(ompi_group_t *group, int rank);

/* Enters the peer in the address vector on first use. False if it is out of reach. This and the
 * next are called under the lock. */
bool rx_ofi_reach(rx_ofi_peer *peer);

/* Passes on the provider's words, once for each peer. */
void rx_ofi_complain(rx_ofi_peer *peer, const char *failure);

/* An rx_poller, and the `look` of an rx_source. */
int rx_ofi_progress(void);

#endif
