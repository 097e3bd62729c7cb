#include "window/peer_set.h"

#include <opal/class/opal_hash_table.h>

enum {
    FIRST_PLACES = 32
};

static bool all_are_recent(const rx_window *win)
{
    return (unsigned)win->size - 1 <= win->peers.mask;
}

static void make_recent(rx_peer_set *set, rx_peer *peer)
{
    atomic_store_explicit(&set->recent[(unsigned)peer->rank & set->mask], peer,
                          memory_order_release);
}

/* Under the mutex. */
static rx_peer *look_up(rx_window *win, int rank)
{
    void *peer = rx_peer_if_recent(win, rank);
    if (!peer && win->peers.by_rank &&
        !opal_hash_table_get_value_uint32(win->peers.by_rank, (uint32_t)rank, &peer))
        make_recent(&win->peers, peer);
    return peer;
}

rx_peer *rx_peer_find_slowly(rx_window *win, int rank)
{
    if (all_are_recent(win))
        return NULL;
    rx_mutex_enter(&win->peers.mutex);
    rx_peer *peer = look_up(win, rank);
    rx_mutex_leave(&win->peers.mutex);
    return peer;
}

static bool add_to_table(rx_peer_set *set, rx_peer *peer)
{
    if (!set->by_rank) {
        set->by_rank = OBJ_NEW(opal_hash_table_t);
        opal_hash_table_init(set->by_rank, FIRST_PLACES);
    }
    return !opal_hash_table_set_value_uint32(set->by_rank, (uint32_t)peer->rank, peer);
}

rx_peer *rx_peer_enter(rx_peer *peer)
{
    rx_peer_set *set = &peer->win->peers;
    rx_mutex_enter(&set->mutex);
    rx_peer *entered = look_up(peer->win, peer->rank);
    if (!entered && (all_are_recent(peer->win) || add_to_table(set, peer))) {
        peer->older = atomic_load_explicit(&set->newest, memory_order_relaxed);
        atomic_store_explicit(&set->newest, peer, memory_order_release);
        make_recent(set, entered = peer);
    }
    rx_mutex_leave(&set->mutex);
    return entered;
}

rx_peer *rx_peer_set_clear(rx_window *win)
{
    rx_peer_set *set = &win->peers;
    rx_peer *newest = rx_newest_peer(win);
    atomic_store_explicit(&set->newest, NULL, memory_order_relaxed);
    for (const rx_peer *peer = newest; peer; peer = peer->older)
        atomic_store_explicit(&set->recent[(unsigned)peer->rank & set->mask], NULL,
                              memory_order_relaxed);
    if (set->by_rank)
        OBJ_RELEASE(set->by_rank);
    set->by_rank = NULL;
    return newest;
}
