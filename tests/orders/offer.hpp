namespace offer
{

struct rx_offer_place {
    word<uint8_t> generation, claimed;
};

struct rx_state {
    rx_word update_lock, serving;
    rx_offer_place place;
};

struct rx_memory {
    rx_state *state;
    plain exposed;
};

struct rx_window {
    rx_memory memory;
    int peer_slots;
    bool makes_offers = true;
};

struct rx_peer {
    rx_window *win;
    rx_state *state;
    bool exclusive;
};

struct rx_offers {
    struct {
        rx_peer *peer;
    } channel;
    uint8_t generation;
    uint32_t place;
};

struct rx_header {
    uint32_t number;
    uint8_t updates, generation, declined, status;
};

struct rx_batch_reader;
using rx_remote = rx_offer_place *;

static rx_window *window_of(rx_offers *self)
{
    return self->channel.peer->win;
}

static rx_offer_place *place_of(rx_offers *self)
{
    return &window_of(self)->memory.state->place;
}

static rx_window *rx_routing_of(rx_window *win)
{
    return win;
}

static rx_status update(plain *memory)
{
    *memory = *memory + 1;
    return RX_OK;
}

// The network. It promises no more than that a get which sees a put comes after it.
static rx_status rx_transfer_write(rx_peer *, rx_remote place, const uint8_t *generation, size_t)
{
    place->generation = *generation;
    return RX_OK;
}

static rx_status rx_transfer_read(rx_peer *, rx_remote place, void *seen, size_t)
{
    ((uint8_t *)seen)[0] = place->generation;
    ((uint8_t *)seen)[1] = place->claimed;
    return RX_OK;
}

static rx_status rx_sync_lock(rx_peer *peer, size_t, uint64_t holder)
{
    atomic_fetch_add(&peer->state->update_lock, holder);
    return RX_OK;
}

static struct {
    bool asynchronous;
    rx_status notify(rx_peer *peer, size_t word, uint64_t delta)
    {
        return rx_sync_lock(peer, word, delta);
    }
} cpu_sync;

#define rx_sync_of(peer) (&cpu_sync)
#define rx_sync_drain_sends(peer) RX_OK
#define rx_serve(reader, memory, ...) update(memory)
#define rx_peer_state_at(peer, offset) (&(peer)->win->memory.state->place)
#define RX_WORD(field) offsetof(rx_state, field)
#define static_assert(...) // of the real layouts

#include "route/sync/update.h:rx_serving_enter,rx_serving_leave"

#include "route/rdma/claim.c:claim_and_apply"
#include "route/rdma/take_back.c:end_generation"
#include "route/sync/update.c:look_at_owner,await_owner,rx_update_unlock,rx_update_lock"
#undef static_assert

template <class self> struct two_ranks : protocol<self, 2> {
    rx_state state;
    rx_window win = {{&state}};
    rx_peer target = {&win, &state};
    rx_offers offers = {{&target}};
};

// The origin takes an offer back while its target looks at it.
struct one_side_applies : two_ranks<one_side_applies> {
    rx_header offer = {}, answer = {};
    uint8_t claimed;
    void thread(unsigned index)
    {
        if (index)
            claim_and_apply(&offers, &offer, nullptr, &answer);
        else
            end_generation(&offers, &claimed);
    }
    void after()
    {
        RL_ASSERT(claimed || answer.declined);
    }
};

// The owner, with an offer that accumulates, and a holder of the lock exclude each other.
struct update_lock : two_ranks<update_lock> {
    rx_header offer = {.updates = true}, answer = {};
    void thread(unsigned index)
    {
        if (index) {
            claim_and_apply(&offers, &offer, nullptr, &answer);
            return;
        }
        rx_update_lock(&target);
        update(&win.memory.exposed);
        rx_update_unlock(&target);
    }
};

} // namespace offer
