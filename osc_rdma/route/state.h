/* The route layer's state, for a window and for a peer. */
#ifndef RX_ROUTE_STATE_H
#define RX_ROUTE_STATE_H

#include "core/wire/layout_table.h"
#include "host/smsc.h"
#include "net/send.h"
#include "route/sync/table.h"
#include "route/table.h"
#include "window/peer_set.h"
#include "window/wait.h"

/* How one class of ranks is reached. */
typedef struct {
    const rx_route *route;
    const rx_sync *sync;
} rx_path;

/* The peers that may have unfinished operations: see route/busy.h. */
typedef struct {
    rx_mutex mutex;
    unsigned walkers; /* the list only grows while a thread walks it */
    _Atomic int count;
    rx_peer *first, *last;
} rx_busy_list;

typedef struct {
    /* setup/ chooses these. */
    rx_path self, near, far;
    const rx_route *used[RX_ROUTE_COUNT]; /* by kind, or NULL */
    const rx_carrier *carrier;            /* NULL unless some rank gets messages */
    bool makes_offers;                    /* the rdma route has a carrier for batches */
    rx_level before_signals;              /* see rx_sync_prepare_signals */

    rx_busy_list busy;
    rx_word tasks;      /* in the backlogs of all peers */
    rx_word unfinished; /* transfers that the RMA network has yet to finish */
    rx_word unsent;     /* the same for the carrier's messages and puts */
    rx_word retries[2]; /* of the network's gets and puts */
    rx_word rings;      /* of peers' doorbells */

    rx_word offers, offers_taken_back, offer_places; /* see route/rdma/offer.h */

    rx_peer *_Atomic last_direct; /* see route/rdma/choice.h */

    rx_listener listener; /* the carrier's */
    struct rx_pool *pool; /* see route/transfer/pool.h */
    bool polls_inbox;
    rx_layout_table **inbox_tables; /* by the local rank of their origin */
} rx_routing;

typedef struct {
    rx_window super;
    rx_routing routing;
} rx_window_with_routes;

RX_INLINE rx_routing *rx_routing_of(const rx_window *win)
{
    return &((rx_window_with_routes *)win)->routing;
}

/* Whether a callback of some transport will yet refer to the window. */
RX_INLINE bool rx_routing_is_busy(const rx_window *win)
{
    return rx_routing_of(win)->unfinished || rx_routing_of(win)->unsent;
}

RX_INLINE const rx_path *rx_path_to(const rx_window *win, int rank)
{
    const rx_routing *routing = rx_routing_of(win);
    if (rank == win->rank)
        return &routing->self;
    return rx_window_is_near(win, rank) ? &routing->near : &routing->far;
}

/* See route/regions.h. */
typedef struct {
    rx_mutex mutex;
    _Atomic bool reserved; /* by the one thread that may change the rest, over its waits */
    bool is_partial;       /* it lacks regions of the journal that it has passed */
    uint8_t rereads;
    uint32_t page_bytes; /* of the next look-up by message */
    rx_regions regions;
    uint64_t stamp;    /* how far into the journal it reaches */
    uint64_t detaches; /* our state's count when it was last brought up to date */
    /* The look-up by message that is under way, if there is a page. */
    struct rx_region_page *page;
    uint64_t page_address;
    uint64_t pages; /* how many have been asked for */
    rx_word page_goal;
} rx_region_cache;

/* See route/backlog.h. */
typedef struct {
    rx_mutex mutex;
    _Atomic bool running, parked, woken;
    struct rx_task *first, *last;
    rx_word added, finished;
    /* Only the thread that has set `running` touches these, except for the count in `probes`. */
    rx_completion probes;
    unsigned failed_probes;
    rx_waiter stuck;
} rx_backlog;

/* See route/busy.h. */
typedef enum {
    RX_PEER_IDLE,
    RX_PEER_BUSY,
    RX_PEER_IN_DOUBT
} rx_peer_load;

typedef struct {
    _Atomic uint8_t load; /* an rx_peer_load */
    bool sync_by_cpu;     /* a copy of sync->by_cpu, to save a load */
    bool is_far;
    const rx_route *route;
    const rx_sync *sync;
    rx_peer *next_busy;
    struct rx_rdma_peer *rdma;           /* the rdma route's, which may have messages beside it */
    void *channel;                       /* any other route's own */
    struct rx_channel *batches;          /* for the shortcut that joins a batch; or NULL */
    rx_word round_trips[RX_ROUTE_COUNT]; /* its state may go by another route than its data */
    rx_pending signals;                  /* atomics on its state that may still need this process */
    rx_smsc_peer smsc;                   /* the single-copy route's */
    rx_backlog backlog;
    rx_region_cache cache;
} rx_link;

typedef struct {
    rx_peer super;
    rx_link link;
} rx_peer_with_link;

RX_INLINE rx_link *rx_link_of(const rx_peer *peer)
{
    return &((rx_peer_with_link *)peer)->link;
}

/* The permit for deferred work that touches only the peer's route. A peer of this node gets none,
 * since its route may need Open MPI. */
RX_INLINE rx_permit *rx_permit_of(const rx_peer *peer)
{
    return rx_link_of(peer)->is_far ? &peer->win->admits_thread : NULL;
}

RX_INLINE void rx_count_round_trip(const rx_peer *peer, rx_route_kind route)
{
    rx_tally(&rx_link_of(peer)->round_trips[route], 1);
}

#endif
