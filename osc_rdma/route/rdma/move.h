/* Cuts a put or get into the transfers that a network's limits and alignment allow. */
#ifndef RX_ROUTE_RDMA_MOVE_H
#define RX_ROUTE_RDMA_MOVE_H

#include "route/transfer/transfer.h"

/* A peer's channel. */
typedef struct {
    rx_traffic traffic;
    /* The last put that needs reading back. Only without threads. */
    bool doubted;
    uint64_t address;
    _Alignas(uint64_t) unsigned char key[];
} rx_rdma_channel;

/* The next `bytes` of a put or get, with `remote` in the peer's addresses. */
rx_status rx_rdma_move(rx_peer *peer, bool writing, rx_cursor *remote, rx_cursor *local,
                       uint64_t bytes, rx_completion *completion);

/* Follows the last doubted put with a get. */
void rx_rdma_read_back(rx_peer *peer);

#endif
