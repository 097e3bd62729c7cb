#include "route/single_copy/outbox.h"

#include <stdlib.h>

#include "core/wire/packet.h"
#include "route/single_copy/cross.h"
#include "route/single_copy/inbox.h"
#include "window/fault.h"

enum {
    WITHDRAWAL_NANOSECONDS = 1000000000,
    /* An owner that has claimed a batch cannot be overtaken, since it would go on to write. If it
     * keeps us waiting for STALL_NANOSECONDS beyond a nanosecond for each byte, it has lost its
     * core. It then gets no large work for STALL_PENALTY times that wait. */
    STALL_NANOSECONDS = 250000,
    STALL_PENALTY = 200,
    LONGEST_PENALTY = 2000000000,
};

enum {
    LARGEST_COPY = 1 << 30 /* that one record asks for */
};

typedef struct {
    uint32_t word; /* as posted */
    uint16_t slot, used, reply;
    uint32_t transfers;
} posting;

/* The batches from `finished` up to `shipped` are in the inbox. All under the channel's mutex. */
typedef struct {
    rx_channel channel;
    rx_inbox *inbox;
    posting postings[RX_INBOX_SLOTS];
    unsigned looks;        /* at the oldest while it was unclaimed, or for a free slot */
    uint64_t deadline;     /* for the owner to claim it */
    rx_word lent_bytes;    /* of the copies that it was asked for since the last wait */
    rx_word backoff_until; /* or 0 */
    rx_break_even break_even;
} outbox;

/* Stands for an inbox that cannot be reached. */
static rx_inbox no_inbox = {.absent = true};

/* The kernel cannot reach device memory, so there we always wait for the owner. */
static bool can_stand_in(const outbox *self)
{
    return !self->channel.peer->on_device;
}

static bool owner_is_absent(const outbox *self)
{
    return can_stand_in(self) && atomic_load_explicit(&self->inbox->absent, memory_order_relaxed);
}

bool rx_outbox_is_unattended(const rx_channel *channel)
{
    const outbox *self = (const outbox *)channel;
    uint64_t until = atomic_load_explicit(&self->backoff_until, memory_order_relaxed);
    return owner_is_absent(self) || (until && can_stand_in(self) && rx_nanoseconds() < until);
}

rx_break_even *rx_outbox_break_even(rx_channel *channel)
{
    return &((outbox *)channel)->break_even;
}

rx_status rx_outbox_lend_copy(rx_channel *channel, const rx_op *op, uint64_t from)
{
    rx_tally(&((outbox *)channel)->lent_bytes, op->bytes - from);
    rx_status status = rx_channel_copy(channel, op, from, LARGEST_COPY);
    return status ? status : rx_channel_send(channel, op);
}

static uint64_t in_flight(const outbox *self)
{
    return rx_channel_get(&self->channel.shipped) - rx_channel_get(&self->channel.finished);
}

static void finish(outbox *self, const void *reply, uint32_t bytes, rx_status status)
{
    rx_channel *channel = &self->channel;
    rx_peer *peer = channel->peer;
    RX_ASSERT(rx_mutex_is_held(&channel->mutex) && in_flight(self) > 0);
    if (status == RX_ERR_RANGE)
        rx_window_refused(peer->win, peer->rank, status);
    else if (status)
        rx_window_break(peer->win, peer->rank, status);
    if (bytes)
        rx_results_deliver(&channel->results, reply, bytes, status);
    rx_channel_set(&channel->finished, rx_channel_get(&channel->finished) + 1);
    self->looks = 0;
}

static bool patience_is_over(outbox *self, uint32_t transfers)
{
    if (++self->looks % RX_INBOX_LOOKS_BETWEEN_CLOCKS || !can_stand_in(self))
        return false;
    if (owner_is_absent(self))
        return true;
    uint64_t now = rx_nanoseconds();
    if (self->looks == RX_INBOX_LOOKS_BETWEEN_CLOCKS)
        self->deadline = now + RX_INBOX_PATIENCE + (uint64_t)transfers * RX_KERNEL_COPY_TIME;
    return now > self->deadline;
}

/* Returns whether the oldest batch in the inbox has finished. */
static bool collect_oldest(outbox *self)
{
    posting oldest = self->postings[rx_channel_get(&self->channel.finished) % RX_INBOX_SLOTS];
    rx_slot *slot = &self->inbox->slots[oldest.slot];
    rx_prefetch_to_write(slot);
    uint32_t word = atomic_load_explicit(&slot->word, memory_order_acquire);
    rx_status status = RX_OK;
    if (word == oldest.word) {
        if (!patience_is_over(self, oldest.transfers) ||
            !atomic_compare_exchange_strong(&slot->word, &word,
                                            rx_slot_with(word, RX_SLOT_CLAIMED)))
            return false;
        self->inbox->absent = true;
        RX_TRACE(RX_LOG_TRANSPORT, self->channel.peer->win, "batch taken back from rank %d",
                 self->channel.peer->rank);
        rx_batch_reader reader =
            rx_slot_reader(slot, oldest.used, oldest.reply, &self->channel.table);
        status = rx_cross_serve(self->channel.peer, &reader);
    } else if (word == rx_slot_with(oldest.word, RX_SLOT_CLAIMED)) {
        return false;
    } else if (word == rx_slot_with(oldest.word, RX_SLOT_DONE)) {
        status = slot->status < RX_STATUS_COUNT ? slot->status : RX_ERR_MALFORMED;
    } else {
        finish(self, NULL, 0, RX_OK);
        return true;
    }
    finish(self, slot->records + oldest.used, oldest.reply, status);
    atomic_store_explicit(&slot->word, rx_slot_with(word, RX_SLOT_ROUND), memory_order_release);
    return true;
}

static bool collect(rx_channel *channel)
{
    outbox *self = (outbox *)channel;
    if (!in_flight(self))
        return false;
    rx_mutex_enter(&channel->mutex);
    while (in_flight(self) && collect_oldest(self))
        continue;
    bool more = in_flight(self) > 0;
    rx_mutex_leave(&channel->mutex);
    return more;
}

/* Returns the slot's index, or RX_INBOX_SLOTS if none is free. */
static unsigned take_slot(const outbox *self, uint32_t *word)
{
    unsigned first = (unsigned)(self->channel.peer->win->rank + in_flight(self));
    for (unsigned i = 0; i < RX_INBOX_SLOTS; i++) {
        unsigned index = (first + i) % RX_INBOX_SLOTS;
        rx_slot *slot = &self->inbox->slots[index];
        rx_prefetch_to_write(slot);
        *word = atomic_load_explicit(&slot->word, memory_order_relaxed);
        if (*word % RX_SLOT_ROUND == RX_SLOT_FREE &&
            atomic_compare_exchange_strong(&slot->word, word, *word + RX_SLOT_FILLING))
            return index;
    }
    return RX_INBOX_SLOTS;
}

static bool post(outbox *self)
{
    rx_channel *channel = &self->channel;
    const rx_batch *batch = &channel->batch;
    uint32_t word;
    unsigned index = in_flight(self) < RX_INBOX_SLOTS ? take_slot(self, &word) : RX_INBOX_SLOTS;
    if (index == RX_INBOX_SLOTS)
        return false;

    uint64_t number = rx_channel_get(&channel->shipped);
    posting before = self->postings[(number - 1) % RX_INBOX_SLOTS];
    rx_slot *slot = &self->inbox->slots[index];
    word += RX_SLOT_POSTED;
    rx_copy_flat(slot->records, batch->records, batch->used);
    atomic_store_explicit(&slot->after_slot, in_flight(self) ? before.slot : RX_INBOX_SLOTS,
                          memory_order_relaxed);
    atomic_store_explicit(&slot->after_word, before.word, memory_order_relaxed);
    slot->used = (uint16_t)batch->used;
    slot->reply = (uint16_t)batch->reply;
    slot->status = RX_OK;
    const rx_window *win = channel->peer->win;
    slot->origin = win->local_rank;
    atomic_store_explicit(&slot->window, channel->peer->member.id, memory_order_relaxed);
    atomic_store_explicit(&slot->word, word, memory_order_release);

    self->postings[number % RX_INBOX_SLOTS] =
        (posting){word, (uint16_t)index, (uint16_t)batch->used, (uint16_t)batch->reply,
                  channel->effort.transfers};
    if (!in_flight(self))
        self->looks = 0;
    rx_count_round_trip(channel->peer, RX_SINGLE_COPY);
    RX_TRACE(RX_LOG_TRANSPORT, win, "batch %u to the inbox of rank %d: %u bytes, fetches %u",
             (unsigned)number, channel->peer->rank, batch->used, batch->reply);
    rx_packet_free(rx_channel_take(channel).records - RX_CHANNEL_HEADROOM);
    return true;
}

/* Only with nothing of ours in the inbox, which would have to go first. */
static void serve_ourselves(outbox *self)
{
    RX_ASSERT(!in_flight(self));
    rx_batch batch = rx_channel_take(&self->channel);
    unsigned char *reply = batch.records + batch.used;
    rx_batch_reader reader = {batch.records, reply, reply, reply + batch.reply,
                              &self->channel.table};
    finish(self, reply, batch.reply, rx_cross_serve(self->channel.peer, &reader));
    rx_packet_free(batch.records - RX_CHANNEL_HEADROOM);
}

static bool ship(rx_channel *channel)
{
    outbox *self = (outbox *)channel;
    if (RX_UNLIKELY(self->inbox == &no_inbox) && !can_stand_in(self)) {
        rx_window_break(channel->peer->win, channel->peer->rank, RX_ERR_TRANSPORT);
        return false;
    }
    rx_mutex_enter(&channel->mutex);
    bool gone = !channel->batch.records || (!owner_is_absent(self) && post(self));
    while (!gone && in_flight(self) && collect_oldest(self))
        gone = !owner_is_absent(self) && post(self);
    if (!gone && !in_flight(self) &&
        (owner_is_absent(self) || patience_is_over(self, channel->effort.transfers))) {
        serve_ourselves(self);
        gone = true;
    }
    rx_mutex_leave(&channel->mutex);
    return gone;
}

/* The wait is short, and needs nothing of Open MPI. Only a wait for device memory, where we cannot
 * stand in, runs its progress from the start. */
static rx_status pause_briefly(rx_channel *channel, rx_waiter *waiter)
{
    return can_stand_in((outbox *)channel) ? rx_waiter_pause_briefly(waiter)
                                           : rx_waiter_pause(waiter);
}

static const rx_channel_kind kind = {
    .stands_in = true, .ship = ship, .collect = collect, .pause = pause_briefly};

rx_status rx_outbox_open(rx_peer *peer)
{
    outbox *self = rx_link_of(peer)->channel = calloc(1, sizeof *self);
    if (!self)
        return RX_ERR_MEMORY;
    self->channel.kind = &kind;
    self->channel.peer = peer;
    rx_link_of(peer)->batches = &self->channel;
    self->channel.capacity = RX_SLOT_CAPACITY;
    rx_inbox *inbox = peer->win->memory.inboxes[peer->member.local_rank];
    self->inbox = inbox ? inbox : &no_inbox;
    return RX_OK;
}

/* A broken window may have left batches in the inbox, whose slots other windows need. One that is
 * being served is waited for, since it may write to our memory; but its owner may be dead. */
static void withdraw(outbox *self)
{
    uint64_t end = in_flight(self) ? rx_nanoseconds() + WITHDRAWAL_NANOSECONDS : 0;
    for (uint64_t number = self->channel.shipped; number-- > self->channel.finished;) {
        posting left = self->postings[number % RX_INBOX_SLOTS];
        _Atomic uint32_t *word = &self->inbox->slots[left.slot].word;
        uint32_t seen = left.word, freed = rx_slot_with(left.word, RX_SLOT_ROUND);
        if (atomic_compare_exchange_strong(word, &seen, freed))
            continue;
        for (unsigned spins = 0; rx_slot_is_pending(*word, left.word) && rx_nanoseconds() < end;)
            rx_relax(&spins);
        seen = rx_slot_with(left.word, RX_SLOT_DONE);
        atomic_compare_exchange_strong(word, &seen, freed);
    }
}

void rx_outbox_close(rx_peer *peer)
{
    withdraw(rx_link_of(peer)->channel);
    rx_smsc_close(&rx_link_of(peer)->smsc);
    rx_channel_close(rx_channel_of(peer));
    free(rx_link_of(peer)->channel);
}

/* Backs off from an owner that has stalled in a copy. A waiter has a start time only once its wait
 * has been long. */
static void judge_wait(outbox *self, const rx_waiter *waiter)
{
    uint64_t lent = atomic_load_explicit(&self->lent_bytes, memory_order_relaxed);
    if (!lent)
        return;
    atomic_store_explicit(&self->lent_bytes, 0, memory_order_relaxed);
    uint64_t now = waiter->since ? rx_nanoseconds() : 0, waited = now - waiter->since;
    if (waited > STALL_NANOSECONDS + lent)
        self->backoff_until = now + rx_min(STALL_PENALTY * waited, LONGEST_PENALTY);
}

/* Pauses before the first look at a slot. A look takes its cache line from the owner, who cannot
 * have finished so soon. */
static void let_owner_begin(void)
{
    for (unsigned spins = 0; spins < 2;)
        rx_relax(&spins);
}

rx_status rx_outbox_reach(rx_channel *channel, const rx_word *goal)
{
    uint64_t count = rx_channel_get(goal);
    rx_status status = count > rx_channel_get(&channel->shipped) ? rx_channel_ship(channel) : RX_OK;
    rx_waiter waiter = rx_channel_waiter(channel);
    if (rx_channel_get(&channel->finished) < count)
        let_owner_begin();
    while (!status && rx_channel_get(&channel->finished) < count) {
        status = pause_briefly(channel, &waiter);
        collect(channel);
    }
    judge_wait((outbox *)channel, &waiter);
    return status;
}
