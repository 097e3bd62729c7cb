/* The rdma route: puts and gets by a BTL that reaches memory without the target's help. It carries
 * no accumulates; those are built from it in accumulate/. */
#ifndef RX_ROUTE_RDMA_H
#define RX_ROUTE_RDMA_H

#include "route/route.h"
#include "route/transfer.h"

extern const rx_route rx_rdma_route;

/* Memory of a peer that one handle covers. */
typedef struct {
    uint64_t low, high;
    bool no_atomics; /* it is on a device, or read-only */
    const rx_handle *handle;
    _Alignas(uint64_t) unsigned char copy[MCA_BTL_REG_HANDLE_MAX_SIZE];
} rx_area;

/* Finds the area around an address of the peer's process. Works whatever the peer's route. */
rx_status rx_rdma_locate(rx_peer *peer, uint64_t address, rx_area *area);

/* The next `bytes` of a put or get, with `remote` in the peer's addresses. */
rx_status rx_rdma_put(rx_peer *peer, rx_cursor *remote, rx_cursor *local, uint64_t bytes,
                      rx_completion *completion);
rx_status rx_rdma_get(rx_peer *peer, rx_cursor *remote, rx_cursor *local, uint64_t bytes,
                      rx_completion *completion);

#endif
