#include "route/busy.h"

void rx_busy_enlist(rx_peer *peer)
{
    rx_busy_list *list = &rx_routing_of(peer->win)->busy;
    rx_mutex_enter(&list->mutex);
    if (rx_peer_is_idle(peer)) {
        int count = list->count;
        RX_ASSERT(count < peer->win->size);
        *(count ? &rx_link_of(list->last)->next_busy : &list->first) = peer;
        list->last = peer;
        atomic_store_explicit(&list->count, count + 1, memory_order_release);
        atomic_store_explicit(&rx_link_of(peer)->load, RX_PEER_BUSY, memory_order_release);
    }
    rx_mutex_leave(&list->mutex);
}

/* The last peer's link is not read, since another thread may be setting it. */
static rx_peer *after(const rx_peer *peer, int left)
{
    return left > 1 ? rx_link_of(peer)->next_busy : NULL;
}

static void drop_idle_peers(rx_busy_list *list)
{
    int kept = 0;
    int left = list->count;
    for (rx_peer *peer = left ? list->first : NULL; peer; peer = after(peer, left--)) {
        rx_link *link = rx_link_of(peer);
        RX_ASSERT(link->load == RX_PEER_BUSY);
        if (rx_threaded) {
            link->load = RX_PEER_IN_DOUBT;
            atomic_thread_fence(memory_order_seq_cst);
        }
        bool idle = rx_backlog_is_empty(peer) && link->route->is_idle(peer);
        atomic_store_explicit(&link->load, idle ? RX_PEER_IDLE : RX_PEER_BUSY,
                              memory_order_release);
        if (idle)
            continue;
        *(kept++ ? &rx_link_of(list->last)->next_busy : &list->first) = peer;
        list->last = peer;
    }
    atomic_store_explicit(&list->count, kept, memory_order_release);
}

rx_status rx_busy_flush(rx_window *win, rx_level level)
{
    rx_busy_list *list = &rx_routing_of(win)->busy;
    rx_mutex_enter(&list->mutex);
    list->walkers++;
    int count = list->count, left = count;
    rx_peer *first = count ? list->first : NULL;
    rx_mutex_leave(&list->mutex);

    rx_status status = RX_OK;
    for (rx_peer *peer = first; peer; peer = after(peer, left--)) {
        rx_backlog_await(peer);
        status = rx_first_error(status, rx_link_of(peer)->route->push(peer, level));
    }
    for (rx_peer *peer = first; peer; peer = after(peer, count--))
        status = rx_first_error(status, rx_link_of(peer)->route->wait(peer, level));

    rx_mutex_enter(&list->mutex);
    if (--list->walkers == 0)
        drop_idle_peers(list);
    rx_mutex_leave(&list->mutex);
    return status;
}
