/* Cuts a put or get into the transfers that a network's limits and alignment allow. */
#ifndef RX_ROUTE_RDMA_MOVE_H
#define RX_ROUTE_RDMA_MOVE_H

#include "route/transfer/transfer.h"

/* Blocks this close together are read with their gaps, in one operation. */
enum {
    RX_DENSE_STRIDE = 1024
};

/* What the rdma route keeps for a peer. */
typedef struct rx_rdma_peer {
    rx_traffic traffic;
    struct rx_offers *offers; /* NULL if the window makes none */
    /* The last put that needs reading back. Only without threads. */
    bool needs_read_back;
    uint64_t address;
    _Alignas(uint64_t) unsigned char key[];
} rx_rdma_peer;

/* The next `bytes` of a put or get, with `remote` in the peer's addresses. */
rx_status rx_rdma_move(rx_peer *peer, bool writing, rx_cursor *remote, rx_cursor *local,
                       uint64_t bytes);
/* The same for a whole operation. */
rx_status rx_rdma_put_or_get(rx_peer *peer, const rx_op *op);

/* Follows the last put that needs a read-back with a get. */
void rx_rdma_read_back(rx_peer *peer);

#endif
