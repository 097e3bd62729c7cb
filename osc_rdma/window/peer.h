/* What this rank keeps about one rank of a window, itself included. */
#ifndef RX_WINDOW_PEER_H
#define RX_WINDOW_PEER_H

#include "window/window.h"

/* How a rank's state is reached through a BTL: by way of its node's leader, who registered it.
 * Only ever built whole, so that no peer can be seen with a part unset. */
typedef struct {
    rx_endpoint *state_endpoint;
    int state_btl_index;
    uint64_t state_address; /* in the leader's process */
    rx_handle *state_handle;
} rx_state_link;

/* Who changes the words of a rank's state on this rank's behalf. */
typedef enum {
    RX_STATE_BY_CPU,
    RX_STATE_BY_BTL,
    RX_STATE_BY_MESSAGE
} rx_state_access;

typedef enum {
    RX_PEER_CLOSED,
    RX_PEER_OPENING,
    RX_PEER_OPEN
} rx_peer_phase;

/* Our copy of a peer's regions: see route/view.h. */
typedef struct {
    rx_mutex mutex;
    _Atomic bool claimed; /* by the one thread or fiber that may change the rest, over its waits */
    bool is_partial;      /* it lacks regions of the journal that it has passed */
    uint8_t rereads;
    uint32_t page_bytes; /* of the next look-up by message */
    rx_regions regions;
    uint64_t stamp;    /* how far into the journal it reaches */
    uint64_t detaches; /* our state's count when it was last brought up to date */
} rx_view;

/* Operations that their calls could not wait to issue: see route/backlog.h. */
typedef struct {
    rx_mutex mutex;
    _Atomic bool running, deferred;
    struct rx_task *first, *last;
    struct rx_fiber *fiber;
    rx_word added, finished;
} rx_backlog;

/* A peer is in the window's busy list unless it is idle. */
typedef enum {
    RX_PEER_IDLE,
    RX_PEER_BUSY,
    RX_PEER_IN_DOUBT /* a flush is looking whether it is idle */
} rx_peer_load;

struct rx_peer {
    /* The window's size while an epoch is open and plain loads and stores may carry a put or get,
     * or an accumulate; otherwise 0. So one comparison checks route, epoch and bounds. */
    rx_word direct_size, direct_update_size;
    uint64_t base; /* as this process addresses it if mapped, otherwise as the peer does */
    uint64_t size;
    int64_t disp_unit;
    rx_word operations, bytes;
    rx_word ticks;
    rx_stripes *stripes; /* NULL unless near */
    rx_route_kind route;
    _Atomic bool
        on_device; /* some of its memory is, or has been, so only it or a BTL may touch that */
    _Atomic uint8_t load; /* an rx_peer_load */

    /* The epoch layer's. */
    _Atomic rx_peer_phase phase;
    uint64_t holder;     /* RX_LOCK_READER or RX_LOCK_WRITER in a passive epoch, otherwise 0 */
    bool holds_word;     /* `holder` was added to the lock word */
    bool holds_global;   /* and a share to the global word of a two-level lock */
    bool nested;         /* locked again inside MPI_Win_lock_all */
    bool alone;          /* no other rank or thread can update the peer's memory now */
    bool posts_sent;     /* our bit in the peer's set */
    bool posts_received; /* the peer's bit in our set, as of our last start */
    rx_peer *next_opened;

    rx_window *win;
    int rank;
    rx_state *state; /* NULL unless near */
    rx_state_access state_access;

    /* Set if the window uses the rdma route. */
    rx_endpoint *data_endpoint;
    int data_btl_index;
    rx_handle *data_handle;
    rx_state_link state_link;

    rx_word round_trips[RX_ROUTE_COUNT]; /* its state may go by another route than its data */

    rx_view view;
    rx_backlog backlog;
    void *channel; /* the route's own */
};

/* Makes a peer that nobody else can see yet. `leader` is the finished peer of its node's leader,
 * and is needed only if rx_peer_needs_leader says so. NULL with no memory. */
rx_peer *rx_peer_new(rx_window *win, int rank, const rx_peer *leader);
void rx_peer_delete(rx_peer *peer);

RX_INLINE void rx_peer_count(rx_peer *peer, uint64_t bytes)
{
    rx_tally(&peer->operations, 1);
    rx_tally(&peer->bytes, bytes);
}

/* A rank that makes only data calls, which need no progress, must still serve its peers. So it
 * looks at the clock with every 256 KiB, and off the mapped shortcuts with every 256 calls too. */
RX_INLINE bool rx_peer_must_look_up(const rx_peer *peer, uint64_t bytes)
{
    uint64_t before = atomic_load_explicit(&peer->bytes, memory_order_relaxed);
    return ((before + bytes) ^ before) >> 18;
}

RX_INLINE void rx_peer_count_and_serve(rx_peer *peer, uint64_t bytes)
{
    bool due = rx_peer_must_look_up(peer, bytes);
    rx_tally(&peer->bytes, bytes);
    if (RX_UNLIKELY(rx_tally(&peer->operations, 1) % 256 == 0 || due))
        rx_poll_if_overdue();
}

RX_INLINE bool rx_peer_needs_leader(const rx_window *win, int rank)
{
    return win->plan.uses_rdma && win->members[rank].leader != rank;
}

#endif
