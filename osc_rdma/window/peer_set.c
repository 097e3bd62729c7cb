#include "window/peer_set.h"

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
    if (!peer && (peer = rx_map_get(win->peers.by_rank, (uint32_t)rank)))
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
    return rx_map_set(&set->by_rank, (uint32_t)peer->rank, peer);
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
    rx_map_clear(&set->by_rank, NULL);
    return newest;
}
