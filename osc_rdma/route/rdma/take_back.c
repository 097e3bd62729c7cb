#include "route/rdma/take_back.h"

#include "core/wire/packet.h"
#include "progress/poll.h"
#include "route/rdma/choice.h"
#include "route/rdma/replay.h"
#include "route/rdma/stuck.h"
#include "route/transfer/transfer.h"
#include "window/fault.h"

static rx_sent_offer *sent_as(rx_offers *self, uint64_t number)
{
    return &self->sent[number % RX_OFFER_CREDITS];
}

void rx_offers_settle(rx_offers *self)
{
    RX_ASSERT(rx_mutex_is_held(&self->channel.mutex) && self->settled < self->offered);
    rx_sent_offer *oldest = sent_as(self, self->settled++);
    rx_packet_free(oldest->batch.records - RX_CHANNEL_HEADROOM);
    *oldest = (rx_sent_offer){0};
    rx_channel_set(&self->channel.finished, self->channel.finished + 1);
}

void rx_offers_review(rx_offers *self)
{
    if (self->answered == self->offered && !self->taking_back)
        self->unresponsive = self->place == RX_NO_PLACE;
}

/* Whether to stop waiting for an answer. Each answer starts the time again. The first
 * RX_OFFER_LOOKS turns do not count, since a peer that shares our core runs only when we yield.
 * Under the mutex. */
static bool patience_is_over(rx_offers *self, bool first_turn)
{
    if (first_turn || self->patience.answered != self->answered) {
        self->patience.answered = self->answered;
        self->patience.looks = 0;
    }
    if (++self->patience.looks < RX_OFFER_LOOKS)
        return false;
    uint64_t now = rx_nanoseconds();
    if (self->patience.looks == RX_OFFER_LOOKS) {
        self->patience.since = now;
        self->patience.nanoseconds = 0;
    }
    uint64_t answer = self->same_network ? RX_OFFER_PATIENCE : RX_OFFER_PATIENCE_BESIDE;
    if (now - self->patience.since < answer)
        return false;
    if (!self->patience.nanoseconds) {
        self->patience.nanoseconds =
            answer + rx_replay_estimate(&self->channel.batch, self->channel.effort);
        for (uint64_t number = self->settled; number < self->offered; number++)
            self->patience.nanoseconds +=
                rx_replay_estimate(&sent_as(self, number)->batch, sent_as(self, number)->effort);
    }
    return now - self->patience.since >= self->patience.nanoseconds;
}

/* Under the mutex. */
static bool should_take_back(rx_offers *self, bool first_turn)
{
    return !self->taking_back && (self->unresponsive || patience_is_over(self, first_turn)) &&
           !rx_would_queue_behind_another(self->channel.peer);
}

bool rx_offers_are_overdue(rx_offers *self)
{
    rx_mutex_enter(&self->channel.mutex);
    bool overdue = should_take_back(self, false);
    rx_mutex_leave(&self->channel.mutex);
    return overdue;
}

/* Sets `*claimed` to what the peer had claimed when it could see the new generation. */
static rx_status end_generation(rx_offers *self, uint8_t *claimed)
{
    _Static_assert(offsetof(rx_offer_place, claimed) == 1,
                   "one get reads the generation and the claim");
    rx_peer *peer = self->channel.peer;
    rx_remote place = rx_peer_state_at(peer, rx_offer_place_at(peer->win->peer_slots, self->place));
    uint8_t generation = ++self->generation, seen[2] = {(uint8_t)~generation, 0};
    rx_status status = rx_transfer_write(peer, place, &generation, sizeof generation);
    while (!status && seen[0] != generation)
        status = rx_transfer_read(peer, place, seen, sizeof seen);
    *claimed = seen[1];
    return status;
}

/* Marks the offers that the peer has not claimed. It has claimed all before `first`. */
static rx_status withdraw(rx_offers *self, uint64_t first)
{
    rx_peer *peer = self->channel.peer;
    uint8_t claimed;
    rx_status status = end_generation(self, &claimed);
    if (status)
        return status;
    uint64_t unclaimed = first + (uint8_t)(claimed - first);
    rx_mutex_enter(&self->channel.mutex);
    bool sound = unclaimed >= self->settled && unclaimed <= self->offered;
    for (; sound && unclaimed < self->offered; unclaimed++)
        sent_as(self, unclaimed)->ours = true;
    rx_mutex_leave(&self->channel.mutex);
    return sound ? RX_OK : rx_window_break(peer->win, peer->rank, RX_ERR_MALFORMED);
}

/* Carries out the oldest unfinished batch, and delivers its results. */
static rx_status carry_out(rx_offers *self, const rx_sent_offer *oldest)
{
    rx_channel *channel = &self->channel;
    rx_peer *peer = channel->peer;
    RX_TRACE(RX_LOG_TRANSPORT, peer->win, "batch taken back from rank %d", peer->rank);
    rx_tally(&rx_routing_of(peer->win)->offers_taken_back, 1);
    unsigned char *reply = rx_packet_for(oldest->batch.reply);
    rx_status status = reply ? rx_replay(channel, &oldest->batch, oldest->effort, reply)
                             : rx_window_break(peer->win, peer->rank, RX_ERR_MEMORY);
    if (status == RX_ERR_RANGE)
        rx_window_refused(peer->win, peer->rank, status);
    rx_mutex_enter(&channel->mutex);
    rx_results_deliver(&channel->results, reply, oldest->batch.reply, status);
    rx_mutex_leave(&channel->mutex);
    rx_packet_free(reply);
    return peer->win->fault.broken;
}

static rx_status pause_for_answer(const rx_offers *self, rx_waiter *waiter)
{
    if (!self->same_network)
        return rx_waiter_pause(waiter);
    rx_transfers_pause(waiter);
    return rx_window_listen(waiter->win);
}

/* One turn of a wait for an offer that the peer has claimed. */
static rx_status await_claimed(rx_offers *self, uint64_t number, uint32_t reply, rx_waiter *waiter,
                               uint64_t *next_look)
{
    uint64_t now = rx_nanoseconds();
    if (now < *next_look)
        return pause_for_answer(self, waiter);
    bool found;
    rx_status status = rx_offers_fetch_answer(self, (uint32_t)number, reply, &found);
    if (!found)
        *next_look = rx_nanoseconds() + RX_STASH_TIME;
    return status;
}

static rx_status settle_offers(rx_offers *self, rx_waiter *waiter)
{
    rx_status status = RX_OK;
    uint64_t next_look = rx_nanoseconds() + RX_STASH_TIME;
    rx_mutex_enter(&self->channel.mutex);
    while (!status && self->settled < self->offered) {
        uint64_t number = self->settled;
        rx_sent_offer oldest = *sent_as(self, number);
        rx_mutex_leave(&self->channel.mutex);
        status = oldest.ours ? carry_out(self, &oldest)
                             : await_claimed(self, number, oldest.batch.reply, waiter, &next_look);
        rx_mutex_enter(&self->channel.mutex);
        if (oldest.ours && !status)
            rx_offers_settle(self);
    }
    rx_mutex_leave(&self->channel.mutex);
    return status;
}

static rx_status settle_open_batch(rx_offers *self)
{
    rx_channel *channel = &self->channel;
    rx_mutex_enter(&channel->mutex);
    rx_sent_offer open = {.effort = channel->effort};
    if (channel->batch.records)
        open.batch = rx_channel_take(channel);
    rx_mutex_leave(&channel->mutex);
    if (!open.batch.records)
        return RX_OK;
    rx_tally(&rx_routing_of(channel->peer->win)->offers, 1);
    rx_status status = carry_out(self, &open);
    rx_packet_free(open.batch.records - RX_CHANNEL_HEADROOM);
    rx_mutex_enter(&channel->mutex);
    if (!status)
        rx_channel_set(&channel->finished, channel->finished + 1);
    rx_mutex_leave(&channel->mutex);
    return status;
}

rx_status rx_offers_pause(rx_channel *channel, rx_waiter *waiter)
{
    rx_offers *self = (rx_offers *)channel;
    rx_status status = channel->peer->win->fault.broken;
    rx_mutex_enter(&channel->mutex);
    bool takes = !status && should_take_back(self, !waiter->turns);
    if (takes)
        self->unresponsive = self->taking_back = true;
    uint64_t first = self->settled;
    bool any_out = first < self->offered;
    rx_mutex_leave(&channel->mutex);
    if (!takes)
        return status ? status : pause_for_answer(self, waiter);

    if (any_out)
        status = withdraw(self, first);
    if (!status)
        status = settle_offers(self, waiter);
    if (!status)
        status = settle_open_batch(self);
    rx_mutex_enter(&channel->mutex);
    self->taking_back = false;
    self->patience.looks = 0;
    rx_offers_review(self);
    rx_mutex_leave(&channel->mutex);
    return status;
}
