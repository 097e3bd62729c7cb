/* The other processes, as UCP reaches them. An endpoint is made on first use, and so is each remote
 * key on it. All last until MPI ends. */
#ifndef RX_NET_UCP_PEERS_H
#define RX_NET_UCP_PEERS_H

#include "net/address_table.h"
#include "net/ucp/worker.h"

typedef struct rx_ucp_peer rx_ucp_peer;

/* Each address in this table is a doorbell, followed by the worker's address. */
extern __attribute__((visibility("hidden"))) rx_address_table rx_ucp_addresses;

/* The carrier's `address`. */
size_t rx_ucp_address(void *address_record);

/* NULL with no memory, or unless we have its address. */
rx_ucp_peer *rx_ucp_peer_of(ompi_group_t *group, int rank);

void rx_ucp_report_losses(void (*on_loss)(void));

/* This and the rest are called between rx_ucp_enter and rx_ucp_leave. Gives NULL if the peer cannot
 * be reached. */
ucp_ep_h rx_ucp_endpoint(rx_ucp_peer *peer);

/* Whether the peer's endpoint has finished connecting, well or not. The first call starts that. */
bool rx_ucp_is_connected(rx_ucp_peer *peer);

typedef struct rx_ucp_key {
    struct rx_ucp_key *next; /* of its peer, the one used before */
    ucp_rkey_h handle;
    unsigned users; /* the operations under way, whose callers count them */
    unsigned char packed[];
} rx_ucp_key;

/* A key as it was unpacked on the peer's endpoint, or NULL. All have one size. */
rx_ucp_key *rx_ucp_key_of(rx_ucp_peer *peer, const void *packed, size_t size);

/* Before the worker stops. */
void rx_ucp_drop_keys(void);

#endif
