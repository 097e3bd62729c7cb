namespace busy_list
{

enum {
    RX_PEER_IDLE,
    RX_PEER_BUSY,
    RX_PEER_IN_DOUBT
};

struct rx_peer;

struct rx_busy_list {
    rx_mutex mutex;
    word<int> count;
    rx_peer *first, *last;
};

struct rx_window {
    rx_busy_list busy;
    int size = 1;
};

struct rx_route {
    bool is_idle(rx_peer *) const
    {
        return !work.load(memory_order_acquire);
    }
    rx_word work;
};

struct rx_peer {
    rx_window *win;
    word<uint8_t> load;
    rx_route *route;
    rx_peer *next_busy;
};

using rx_link = rx_peer;

static rx_link *rx_link_of(const rx_peer *peer)
{
    return (rx_link *)peer;
}

static rx_window *rx_routing_of(rx_window *win)
{
    return win;
}

static bool rx_backlog_is_empty(rx_peer *)
{
    return true;
}

void rx_busy_enlist(rx_peer *peer);

#include "route/busy.h:rx_peer_is_idle,rx_busy_mark"

#include "route/busy.c:rx_busy_enlist,after,drop_idle_peers"

// One thread gives a listed peer work, while another drops the peers that have none.
struct work_is_never_lost : protocol<work_is_never_lost, 2> {
    rx_window win;
    rx_route route;
    rx_peer peer;
    void before()
    {
        peer.win = &win;
        peer.route = &route;
        rx_busy_enlist(&peer);
    }
    void thread(unsigned index)
    {
        if (index) {
            route.work.store(1, memory_order_release);
            rx_busy_mark(&peer);
        } else {
            rx_mutex_enter(&win.busy.mutex);
            drop_idle_peers(&win.busy);
            rx_mutex_leave(&win.busy.mutex);
        }
    }
    void after()
    {
        RL_ASSERT(!rx_peer_is_idle(&peer) && win.busy.count == 1);
    }
};

} // namespace busy_list
