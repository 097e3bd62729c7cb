/* What this rank keeps about one rank of a window, itself included. */
#ifndef RX_WINDOW_PEER_H
#define RX_WINDOW_PEER_H

#include "window/window.h"

/* How a rank's state is reached through a network: by way of its node's leader, who registered it.
 * Only ever built whole, so that no peer can be seen with a field unset. */
typedef struct {
    rx_endpoint *state_endpoint;
    int state_btl_index;    /* the network's, in net/networks.h */
    uint64_t state_address; /* in the leader's process */
    const void *state_key;
} rx_state_link;

struct rx_peer {
    uint64_t base; /* as this process addresses it if `mapped`, otherwise as the peer does */
    uint64_t size;
    int64_t disp_unit;
    rx_word operations, bytes;
    rx_word ticks;
    rx_stripes *stripes; /* NULL unless near */
    bool mapped;         /* operations are this process's own loads and stores */
    bool exclusive;      /* no other rank or thread can update its memory now */
    /* Some of its memory is, or has been, on a device, which only it or a network may touch. */
    _Atomic bool on_device;
    int rank;

    rx_window *win;
    rx_state *state; /* NULL unless near */

    /* Set if the window has selected a network. */
    rx_endpoint *data_endpoint;
    int data_btl_index;
    const void *data_key;
    rx_state_link state_link;

    rx_member member;
    uint32_t post_message[2]; /* see window/control_message.c */
    rx_peer *older;           /* see window/peer_set.h */
};

/* Makes a peer that nobody else can see yet, with zeros for the layers above; free() releases it.
 * `leader` is the finished peer of its node's leader, and is needed only if rx_peer_needs_leader
 * says so. NULL with no memory. */
rx_peer *rx_peer_new(rx_window *win, int rank, const rx_peer *leader);

/* What a call's offsets must stay below. In a dynamic window its regions have to hold them too. */
RX_INLINE uint64_t rx_peer_limit(const rx_peer *peer)
{
    return peer->win->memory.attached ? INT64_MAX : peer->size;
}

/* The check of every data call's range. It gives the offset of `reach` bytes that start `first`
 * bytes from a displacement, if there are any and all are below `limit`. */
RX_INLINE bool rx_peer_locate(const rx_peer *peer, uint64_t displacement, int64_t first,
                              uint64_t reach, uint64_t limit, uint64_t *offset)
{
    int64_t low;
    if (__builtin_mul_overflow((int64_t)displacement, peer->disp_unit, &low) ||
        __builtin_add_overflow(low, first, &low))
        return false;
    *offset = (uint64_t)low;
    return *offset < limit && reach - 1 < limit - *offset;
}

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

RX_INLINE bool rx_peer_must_serve(const rx_peer *peer, uint64_t bytes)
{
    return atomic_load_explicit(&peer->operations, memory_order_relaxed) % 256 == 255 ||
           rx_peer_must_look_up(peer, bytes);
}

RX_INLINE void rx_peer_count_and_serve(rx_peer *peer, uint64_t bytes)
{
    bool due = rx_peer_must_serve(peer, bytes);
    rx_peer_count(peer, bytes);
    if (RX_UNLIKELY(due))
        rx_poll_if_overdue();
}

/* After a fetch from mapped memory. A rank that reads its own window by MPI_NO_OP is as a rule
 * waiting for an update, and that may be a batch which it has yet to serve. */
RX_INLINE void rx_peer_tick(rx_peer *peer, rx_code code)
{
    if (code == RX_NO_OP && peer->win->gets_batches && peer->rank == peer->win->rank)
        rx_poll_own();
    rx_window_tick(peer->win, &peer->ticks);
}

/* Raises a notification counter of a peer on this node, after our stores. */
RX_INLINE void rx_peer_notify_by_cpu(const rx_peer *peer, uint32_t index)
{
    RX_ASSERT(index < peer->win->counter_room);
    atomic_fetch_add(rx_state_word(peer->state, rx_counter_word(peer->win->peer_slots, index)), 1);
}

/* The leader whose peer must be made before this rank's, or -1. */
RX_INLINE int rx_peer_needs_leader(const rx_window *win, int rank)
{
    int leader = win->memory.rma ? rx_directory_member(&win->directory, rank).leader : rank;
    return leader == rank ? -1 : leader;
}

/* Where a network finds a word of the peer's state. */
RX_INLINE rx_remote rx_peer_state_at(const rx_peer *peer, size_t word)
{
    const rx_state_link *link = &peer->state_link;
    return (rx_remote){link->state_endpoint, link->state_address + word, link->state_key};
}

#endif
