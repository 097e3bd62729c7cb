/* The other processes, as UCP reaches them. Their addresses come once, by a collective exchange.
 * An endpoint is made on first use, and so is each remote key on it. All last until MPI ends. */
#ifndef RX_NET_UCP_PEERS_H
#define RX_NET_UCP_PEERS_H

#include "core/packed.h"
#include "host/ompi.h"
#include "net/send.h"
#include "net/ucp/worker.h"

typedef struct rx_ucp_peer rx_ucp_peer;

/* The carrier's functions for addresses. */
bool rx_ucp_knows(ompi_group_t *group);

size_t rx_ucp_address(void *address);
rx_status rx_ucp_learn(const rx_packed *addresses);

/* NULL with no memory, or unless we have its address. */
rx_ucp_peer *rx_ucp_peer_of(ompi_group_t *group, int rank);

/* Set once a connection to any rank of a group has failed. NULL with no memory. */
rx_loss *rx_ucp_watch(ompi_group_t *group);
void rx_ucp_unwatch(rx_loss *loss);

/* The rest are called inside the worker. NULL if the peer cannot be reached. */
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

/* The first comes before the worker stops, and the second after. */
void rx_ucp_drop_keys(void);
void rx_ucp_forget_peers(void);

#endif
