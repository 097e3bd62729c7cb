namespace inbox
{

enum rx_slot_phase {
    RX_SLOT_FREE,
    RX_SLOT_FILLING,
    RX_SLOT_POSTED,
    RX_SLOT_CLAIMED,
    RX_SLOT_DONE,
    RX_SLOT_ROUND = 8
};

enum {
    RX_INBOX_SLOTS = 1,
    RX_SLOT_CAPACITY = 2,
    RX_CHANNEL_HEADROOM = 0
};

// A batch is one number, and its reply is that number plus 1.
struct rx_slot {
    ::word<uint32_t> word, after_word, window;
    ::word<uint16_t> after_slot;
    uint16_t used, reply, status;
    int origin;
    plain records[RX_SLOT_CAPACITY];
};

struct rx_inbox {
    word<bool> absent;
    rx_slot slots[RX_INBOX_SLOTS];
};

struct rx_batch {
    int *records;
    uint32_t used, reply;
};

struct rx_window {
    int rank, local_rank, local_size;
    bool ready;
};

static rx_window only_window = {0, 0, 1, true};

struct rx_peer {
    const rx_window *win;
    struct {
        uint32_t id;
    } member;
};

struct rx_channel {
    rx_peer *peer;
    rx_batch batch;
    rx_word shipped, finished;
    struct {
        uint32_t transfers;
    } effort;
};

struct posting {
    uint32_t word;
    uint16_t slot, used, reply;
    uint32_t transfers;
};

struct outbox {
    rx_channel channel;
    rx_inbox *inbox;
    posting postings[RX_INBOX_SLOTS];
    unsigned looks;
    int result;
};

struct sender {
    const rx_window *win;
    int origin;
};

static struct {
    rx_inbox *inbox;
    uint64_t quiet_passes;
} polling;

using rx_batch_reader = rx_slot *;

static rx_status answer(rx_batch_reader *reader)
{
    (*reader)->records[1] = (*reader)->records[0] + 1;
    (*reader)->records[0] = 0;
    return RX_OK;
}

static void finish(outbox *self, plain *reply, uint32_t, rx_status)
{
    self->result = reply ? (int)*reply : 0;
}

#define rx_slot_reader(slot, ...) (slot)
#define rx_serve(reader, ...) answer(reader)
#define rx_cross_serve(peer, reader) answer(reader)
#define rx_copy_flat(to, from, bytes) (*(to) = *(from))
#define patience_is_over(...) rl::rand(2)
#define rx_windows_acquire(id) ((void)(id), &only_window)
#define rx_windows_release(win)
#define rx_count_round_trip(...)
#define rx_packet_free(packet)

#include "route/batch/channel.h:rx_channel_get"
#include "route/single_copy/inbox.h:rx_slot_with,rx_slot_is_pending"

#include "route/single_copy/inbox.c:serve,is_next,claim_and_serve,poll"
#include "route/single_copy/outbox.c:in_flight,take_slot,post,collect_oldest"
#undef rx_serve

// Two origins share a slot, and either they or the owner serve a batch.
struct batches_are_served_once : protocol<batches_are_served_once, 3> {
    rx_inbox inbox;
    rx_peer owner = {&only_window};
    outbox outboxes[2] = {};
    void before()
    {
        polling = {&inbox};
    }
    void thread(unsigned index)
    {
        if (index == 0) {
            poll(nullptr);
            poll(nullptr);
            return;
        }
        int batch = 10 * index;
        outbox *self = &outboxes[index - 1];
        self->inbox = &inbox;
        self->channel.peer = &owner;
        self->channel.batch = {&batch, 1, 1};
        while (!post(self))
            give_way();
        while (!collect_oldest(self))
            give_way();
        RL_ASSERT(self->result == batch + 1);
    }
};

} // namespace inbox
