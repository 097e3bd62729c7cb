namespace publication
{

enum rx_level {
    RX_LOCAL,
    RX_REMOTE
};

struct rx_state {
    rx_word completes, journal;
};

struct rx_channel {
    rx_word finished;
};

struct rx_peer {
    plain rank;
};

struct rx_peer_set {
    word<rx_peer *> recent[1];
    unsigned mask = 0;
};

struct rx_window {
    rx_peer_set peers;
};

static size_t rx_post_word(int)
{
    return sizeof(rx_state);
}

static rx_status rx_window_end_call(rx_window *, rx_word *, const char *, rx_status status)
{
    return status;
}

#include "epoch/flush.h:rx_flush_end"
#include "memory/state.h:rx_state_word,rx_state_serve_signal"
#include "route/batch/channel.h:rx_channel_get,rx_channel_set,rx_channel_has_reached"
#include "window/peer_set.c:make_recent"
#include "window/peer_set.h:rx_peer_if_recent"
#include "window/wait.c:rx_waiter_reach"

// Whoever sees a signal, a goal or a peer also sees what came before it.
struct signals_goals_and_peers : protocol<signals_goals_and_peers, 2> {
    rx_state state;
    rx_channel channel;
    rx_word goal;
    rx_window win;
    rx_peer peer;
    plain data, result;
    void before()
    {
        goal = 1;
    }
    void publish()
    {
        data = 1;
        RL_ASSERT(!rx_state_serve_signal(&state, 1, offsetof(rx_state, completes), 1));
        result = 1;
        rx_channel_set(&channel.finished, 1);
        peer.rank = 1;
        make_recent(&win.peers, &peer);
    }
    void thread(unsigned index)
    {
        if (index)
            return publish();
        rx_waiter_reach({}, &state.completes, 1);
        RL_ASSERT(data == 1);
        while (!rx_channel_has_reached(&channel, &goal))
            give_way();
        RL_ASSERT(result == 1);
        while (!rx_peer_if_recent(&win, 1))
            give_way();
    }
};

// Of two ranks that each put, flush and get, one sees the other's put.
struct flush : protocol<flush, 2> {
    racy memory[2];
    uint64_t got[2];
    void thread(unsigned index)
    {
        memory[index] = 1;
        rx_flush_end(nullptr, nullptr, RX_REMOTE, "", RX_OK);
        got[index] = memory[!index];
    }
    void after()
    {
        RL_ASSERT(got[0] || got[1]);
    }
};

} // namespace publication
