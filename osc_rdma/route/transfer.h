/* Single operations of an RDMA BTL, each with a registered bounce buffer that it may use.
 *
 * The buffers belong to the rail, and their number bounds what all windows have under way. */
#ifndef RX_ROUTE_TRANSFER_H
#define RX_ROUTE_TRANSFER_H

#include "core/pending.h"
#include "window/peer.h"
#include "window/wait.h"

enum {
    RX_SMALL_BOUNCE = 256,
    RX_LARGE_BOUNCE = 32 * 1024
};

/* An address as a BTL reaches it. */
typedef struct {
    rx_endpoint *endpoint;
    uint64_t address;
    const rx_handle *handle;
} rx_remote;

/* What is under way to one peer. */
typedef struct {
    rx_pending unfinished[2]; /* by rx_level */
    rx_word writes, flushed;  /* puts that have completed locally, and those known to have landed */
} rx_traffic;

typedef struct rx_transfer {
    struct rx_transfer *next; /* while free */
    unsigned char *bounce;
    bool large;
    rx_word uses; /* how often it has been released */

    /* The taker fills in what it needs of these, which start as zeros. */
    rx_peer *peer;
    rx_traffic *traffic;
    rx_completion *completion;
    uint64_t direct;         /* a local address to use in place of the bounce buffer */
    rx_handle *registration; /* of that address; released on completion */
    rx_vector to, from;      /* to copy out of the bounce buffer after a get */

    bool writing, awaited;
    bool halves[2]; /* of the traffic's counts */
    _Atomic bool done;
    rx_status status;
    /* A copy, since a view can change while the BTL still refers to it. */
    _Alignas(uint64_t) unsigned char remote_handle[MCA_BTL_REG_HANDLE_MAX_SIZE];
} rx_transfer;

rx_status rx_transfers_start(rx_window *win);
void rx_transfers_settle(rx_window *win);
void rx_transfers_stop(rx_window *win);

/* One turn of a wait for our own transfers. */
void rx_transfer_pause(rx_waiter *waiter);

RX_INLINE rx_waiter rx_transfer_waiter(const rx_peer *peer)
{
    return rx_waiter_for(peer->win, peer->rank, RX_FOR_TRANSFERS);
}

/* Waits for a free transfer whose buffer holds `bytes`. */
rx_transfer *rx_transfer_take(rx_peer *peer, uint64_t bytes);

/* Waits for the transfers of some traffic that have been posted so far. */
void rx_transfers_await(rx_peer *peer, rx_pending *unfinished);

/* Posts a put or get and gives the transfer up. A failure breaks the window. Returns whether the
 * BTL has reported it complete already. */
bool rx_transfer_move(rx_transfer *transfer, bool writing, rx_remote remote, uint64_t bytes);

typedef struct {
    mca_btl_base_atomic_op_t op; /* unless it is a compare-and-swap */
    bool compares, narrow;       /* narrow is 32 bits */
    uint64_t operand, expected;
} rx_atomic;

/* Waits for the old value, or, with no `old`, only until the atomic is posted. */
rx_status rx_transfer_atomic(rx_peer *peer, rx_remote remote, rx_atomic atomic, uint64_t *old);

#endif
