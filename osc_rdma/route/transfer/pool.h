/* Descriptors for operations of an RMA network, each with a registered bounce buffer.
 *
 * A network has one pool for all windows, so its size bounds what they have under way. */
#ifndef RX_ROUTE_TRANSFER_POOL_H
#define RX_ROUTE_TRANSFER_POOL_H

#include "route/transfer/stash.h"
#include "window/peer.h"

enum {
    RX_SMALL_BOUNCE = 256,
    RX_LARGE_BOUNCE = 32 * 1024
};

/* What is under way to one peer. */
typedef struct {
    rx_pending unfinished[2]; /* by rx_level */
    rx_word writes, flushed;  /* puts that have completed locally, and those known to have landed */
} rx_traffic;

typedef struct rx_transfer {
    rx_rma_request request;
    struct rx_transfer *next; /* while free */
    unsigned char *bounce;
    rx_registration *bounce_registration;
    struct rx_transfer *older; /* of all that the pool has */
    bool large;
    rx_word uses;        /* how often it has been released */
    _Atomic bool posted; /* the network has it; only where it may be given up */

    /* The taker fills in what it needs of these, which start as zeros. */
    rx_peer *peer;
    rx_traffic *traffic; /* or NULL */
    rx_completion *completion;
    uint64_t direct;               /* a local address to use in place of the bounce buffer */
    rx_registration *registration; /* of that address; released on completion */
    rx_vector to, from;            /* to copy out of the bounce buffer after a get */

    bool writing, awaited;
    bool tries_once; /* it is withdrawn if the network is busy */
    bool signals;    /* it counts among its peer's signals */
    bool given_up;   /* the network will never finish it, and it is not used again */
    bool halves[2];  /* of the traffic's counts */
    _Atomic bool done;
    rx_status status;
    /* A copy, since a region can leave our cache while the network still refers to its key. */
    _Alignas(uint64_t) unsigned char key[RX_LARGEST_KEY];
} rx_transfer;

typedef struct rx_pool rx_pool;

/* The pool exists while any window holds it. NULL if it cannot be allocated or registered. */
rx_pool *rx_pool_hold(const rx_rma *rma);
void rx_pool_release(const rx_rma *rma);

/* The stash shares the pool's registration. */
rx_stash *rx_pool_stash(rx_pool *self);

/* A free transfer whose buffer holds `bytes`, or NULL. */
rx_transfer *rx_pool_take(rx_pool *self, uint64_t bytes);
void rx_pool_give_back(rx_pool *self, rx_transfer *transfer);

/* Each one's `older` leads to all the others. */
rx_transfer *rx_pool_newest(const rx_pool *self);

/* For a transfer that the network will never finish: gives its buffer to a new one. The pool is
 * then never freed. */
void rx_pool_replace(rx_pool *self, const rx_transfer *lost);

#endif
