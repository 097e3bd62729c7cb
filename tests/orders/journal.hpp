namespace journal
{

struct rx_journal_head {
    rx_word stamp;
    racy address, key[1];
};

struct rx_state {
    rx_journal_head journal;
};

struct buffer {
    void *records;
    uint64_t registration;
};

struct rx_attached {
    rx_journal journal;
    struct buffer *buffer;
};

struct rx_memory {
    rx_attached *attached;
    rx_state *state;
    void *rma;
};

struct rx_window {
    rx_memory memory;
};

struct rx_peer {
    rx_window *win;
    rx_state *state;
};

static void rx_pack_host_key(void *, uint64_t registration, racy *key)
{
    *key = registration;
}

static size_t rx_host_key_room(void *)
{
    return sizeof(racy);
}

// A plain copy of words, in no order.
static void memcpy(void *to, const void *from, size_t bytes)
{
    for (size_t i = 0; i < bytes / sizeof(racy); i++)
        ((racy *)to)[i] = (uint64_t)((const racy *)from)[i];
}

#define rx_transfer_read(...) RX_ERR_TRANSPORT
#include "memory/attached.c:publish_move"
#include "route/journal.c:read_head,read_location,locate"
#undef rx_transfer_read

// The journal moves twice. Its address and its key are both the number of the generation.
struct a_location_is_whole : protocol<a_location_is_whole, 2> {
    rx_state state;
    buffer current;
    rx_attached attached = {{}, &current};
    rx_window win = {{&attached, &state}};
    void thread(unsigned index)
    {
        for (int moves = 0; index && moves < 2; moves++) {
            attached.journal.stamp = rx_stamp_after_move(attached.journal.stamp);
            current.registration = rx_stamp_generation(attached.journal.stamp);
            current.records = rx_pointer(current.registration);
            publish_move(&win.memory);
        }
        if (index)
            return;
        rx_peer peer = {&win, &state};
        rx_journal_head head;
        locate(&peer, 0, &head);
        uint64_t generation = rx_stamp_generation(head.stamp);
        RL_ASSERT(head.address == generation && head.key[0] == generation);
    }
};

} // namespace journal
