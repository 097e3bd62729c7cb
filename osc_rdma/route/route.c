#include "route/route.h"

#include "route/inbox.h"
#include "route/message.h"
#include "route/rdma.h"
#include "route/single_copy.h"
#include "route/transfer.h"
#include "window/fault.h"

enum {
    WIND_DOWN_NANOSECONDS = 1000000000
};

const rx_route *const rx_routes[RX_ROUTE_COUNT] = {
    [RX_SINGLE_COPY] = &rx_single_copy_route,
    [RX_RDMA] = &rx_rdma_route,
    [RX_MESSAGE] = &rx_message_route,
};

static void delete_peer(rx_peer *peer)
{
    if (peer->channel)
        rx_routes[peer->route]->close(peer);
    rx_peer_delete(peer);
}

/* Threads may race to make a peer. It is published whole, and the loser's copy goes. */
static rx_peer *publish_peer(rx_window *win, int rank, const rx_peer *leader)
{
    rx_peer *peer = rx_peer_new(win, rank, leader), *first = NULL;
    if (!peer)
        return NULL;
    bool opened = peer->route == RX_MAPPED || !rx_routes[peer->route]->open(peer);
    if (opened && atomic_compare_exchange_strong(&win->peers[rank], &first, peer))
        return peer;
    delete_peer(peer);
    return first;
}

rx_peer *rx_route_make_peer(rx_window *win, int rank)
{
    if (!rx_peer_needs_leader(win, rank))
        return publish_peer(win, rank, NULL);
    const rx_peer *leader = win->peers[win->members[rank].leader];
    if (!leader)
        leader = publish_peer(win, win->members[rank].leader, NULL);
    return leader ? publish_peer(win, rank, leader) : NULL;
}

rx_status rx_routes_start(rx_window *win)
{
    rx_status status = RX_OK;
    if (win->plan.uses_rdma)
        status = rx_transfers_start(win);
    else if (win->plan.carrier)
        status = rx_message_start(win);
    if (!status && win->plan.near == RX_SINGLE_COPY)
        status = rx_inbox_start(win);
    return status;
}

void rx_routes_settle(rx_window *win)
{
    if (win->plan.uses_rdma)
        rx_transfers_settle(win);
    else if (win->plan.carrier)
        rx_message_settle(win);
}

bool rx_routes_wind_down(rx_window *win)
{
    /* Broken, it issues nothing more. The other ranks may be anywhere, and need not hear of it. */
    win->fault.news = RX_NEWS_HEARD;
    rx_window_break(win, win->rank, RX_ERR_TRANSPORT);
    uint64_t end = rx_nanoseconds() + WIND_DOWN_NANOSECONDS;
    for (unsigned turns = 0; win->tasks || (win->plan.uses_rdma && win->unsent);) {
        if (rx_nanoseconds() > end)
            return false;
        for (int rank = 0; rank < win->size; rank++) {
            if (win->peers[rank] && !rx_backlog_is_empty(win->peers[rank]))
                rx_backlog_advance(win->peers[rank]);
        }
        /* Not otherwise: btl/tcp dies of SIGPIPE if it writes to a rank that has ended. */
        if (win->plan.uses_rdma)
            rx_pause(&turns);
    }
    return true;
}

void rx_routes_stop_listening(rx_window *win)
{
    rx_inbox_stop(win);
    rx_message_stop(win);
}

void rx_routes_stop(rx_window *win)
{
    rx_routes_stop_listening(win);
    for (int rank = 0; rank < win->size; rank++) {
        if (win->peers[rank])
            delete_peer(win->peers[rank]);
        win->peers[rank] = NULL;
    }
    rx_transfers_stop(win);
}

/* A window with memory on a device maps no rank but this one. */
rx_status rx_route_apply_indirectly(rx_peer *self, const rx_op *op)
{
    rx_applier *indirect = self->win->exposed.indirect;
    rx_status status = indirect(op, &self->win->exposed);
    return status ? rx_window_break(self->win, self->rank, status) : RX_OK;
}

bool rx_route_is_prompt(rx_peer *peer, const rx_op *op)
{
    if (peer->route == RX_MESSAGE)
        return rx_message_has_room(peer, op);
    return peer->route == RX_MAPPED || (peer->route == RX_SINGLE_COPY && !peer->on_device);
}

void rx_route_enlist(rx_peer *peer)
{
    rx_busy_list *list = &peer->win->busy;
    rx_mutex_enter(&list->mutex);
    if (peer->load == RX_PEER_IDLE) {
        int count = list->count;
        list->peers[count] = peer;
        atomic_store_explicit(&list->count, count + 1, memory_order_release);
        atomic_store_explicit(&peer->load, RX_PEER_BUSY, memory_order_release);
    }
    rx_mutex_leave(&list->mutex);
}

static bool is_idle(rx_peer *peer)
{
    return rx_backlog_is_empty(peer) &&
           (peer->route == RX_MAPPED || rx_routes[peer->route]->is_idle(peer));
}

/* A flush skips an idle peer with no lock, so no peer may pass for idle before it is known to be.
 * The doubt comes before the look, so that a thread that adds work meanwhile waits for the mutex.
 */
static void drop_idle_peers(rx_busy_list *list)
{
    int kept = 0;
    for (int i = 0; i < list->count; i++) {
        rx_peer *peer = list->peers[i];
        if (rx_threaded) {
            peer->load = RX_PEER_IN_DOUBT;
            atomic_thread_fence(memory_order_seq_cst);
        }
        bool idle = is_idle(peer);
        atomic_store_explicit(&peer->load, idle ? RX_PEER_IDLE : RX_PEER_BUSY,
                              memory_order_release);
        if (!idle)
            list->peers[kept++] = peer;
    }
    atomic_store_explicit(&list->count, kept, memory_order_release);
}

rx_status rx_route_flush_busy(rx_window *win, rx_level level)
{
    rx_busy_list *list = &win->busy;
    rx_mutex_enter(&list->mutex);
    list->walkers++;
    int count = list->count;
    rx_mutex_leave(&list->mutex);

    rx_status status = RX_OK;
    for (int i = 0; i < count; i++) {
        rx_peer *peer = list->peers[i];
        rx_backlog_await(peer);
        if (peer->route != RX_MAPPED)
            status = rx_first_error(status, rx_routes[peer->route]->push(peer, level));
    }
    for (int i = 0; i < count; i++) {
        rx_peer *peer = list->peers[i];
        if (peer->route != RX_MAPPED)
            status = rx_first_error(status, rx_routes[peer->route]->wait(peer, level));
    }

    rx_mutex_enter(&list->mutex);
    if (--list->walkers == 0)
        drop_idle_peers(list);
    rx_mutex_leave(&list->mutex);
    return status;
}
