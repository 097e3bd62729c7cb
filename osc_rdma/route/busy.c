#include "route/busy.h"

void rx_busy_enlist(rx_peer *peer)
{
    rx_busy_list *list = &rx_routing_of(peer->win)->busy;
    rx_mutex_enter(&list->mutex);
    if (rx_peer_is_idle(peer)) {
        int count = list->count;
        RX_ASSERT(count < peer->win->size);
        list->peers[count] = peer;
        atomic_store_explicit(&list->count, count + 1, memory_order_release);
        atomic_store_explicit(&rx_link_of(peer)->load, RX_PEER_BUSY, memory_order_release);
    }
    rx_mutex_leave(&list->mutex);
}

static void drop_idle_peers(rx_busy_list *list)
{
    int kept = 0;
    for (int i = 0; i < list->count; i++) {
        rx_peer *peer = list->peers[i];
        rx_link *link = rx_link_of(peer);
        RX_ASSERT(link->load == RX_PEER_BUSY);
        if (rx_threaded) {
            link->load = RX_PEER_IN_DOUBT;
            atomic_thread_fence(memory_order_seq_cst);
        }
        bool idle = rx_backlog_is_empty(peer) && link->route->is_idle(peer);
        atomic_store_explicit(&link->load, idle ? RX_PEER_IDLE : RX_PEER_BUSY,
                              memory_order_release);
        if (!idle)
            list->peers[kept++] = peer;
    }
    atomic_store_explicit(&list->count, kept, memory_order_release);
}

rx_status rx_busy_flush(rx_window *win, rx_level level)
{
    rx_busy_list *list = &rx_routing_of(win)->busy;
    rx_mutex_enter(&list->mutex);
    list->walkers++;
    int count = list->count;
    rx_mutex_leave(&list->mutex);

    rx_status status = RX_OK;
    for (int i = 0; i < count; i++) {
        rx_peer *peer = list->peers[i];
        rx_backlog_await(peer);
        status = rx_first_error(status, rx_link_of(peer)->route->push(peer, level));
    }
    for (int i = 0; i < count; i++) {
        rx_peer *peer = list->peers[i];
        status = rx_first_error(status, rx_link_of(peer)->route->wait(peer, level));
    }

    rx_mutex_enter(&list->mutex);
    if (--list->walkers == 0)
        drop_idle_peers(list);
    rx_mutex_leave(&list->mutex);
    return status;
}
