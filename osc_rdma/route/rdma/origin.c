#include "route/rdma/origin.h"

#include <stdlib.h>

#include "core/wire/packet.h"
#include "route/batch/carrier.h"
#include "route/busy.h"
#include "route/rdma/move.h"
#include "route/rdma/take_back.h"
#include "window/fault.h"

static bool can_ship(const rx_offers *self)
{
    return self->answered && !self->unresponsive &&
           self->offered - self->settled < RX_OFFER_CREDITS;
}

static bool ship(rx_channel *channel)
{
    rx_offers *self = (rx_offers *)channel;
    rx_mutex_enter(&channel->mutex);
    bool due = channel->batch.records;
    if (!due || !can_ship(self)) {
        rx_mutex_leave(&channel->mutex);
        return !due;
    }
    uint64_t number = rx_tally(&self->offered, 1) - 1;
    rx_header header = {.kind = RX_OFFER,
                        .number = (uint32_t)number,
                        .reply = channel->batch.reply,
                        .updates = channel->effort.updates,
                        .generation = self->generation};
    rx_effort effort = channel->effort;
    rx_tally(&self->effort_offered, effort.transfers);
    rx_batch batch = rx_channel_take(channel);
    unsigned char *packet = batch.records - RX_CHANNEL_HEADROOM;
    self->sent[number % RX_OFFER_CREDITS] = (rx_sent_offer){batch, effort, false};
    rx_packet_share(packet);
    rx_mutex_leave(&channel->mutex);
    rx_tally(&rx_routing_of(channel->peer->win)->offers, 1);
    rx_count_round_trip(channel->peer, RX_MESSAGE);
    rx_envelope_send(rx_connection_count(&self->connection), header, packet, batch.used);
    return true;
}

static rx_offers *offers_of_taker(rx_task *taker)
{
    return (rx_offers *)((char *)taker - offsetof(rx_offers, taker));
}

static rx_status take_back(rx_task *taker, rx_attempt *attempt)
{
    rx_offers *self = offers_of_taker(taker);
    if (rx_channel_has_reached(&self->channel, &self->requested))
        return RX_OK;
    return attempt ? RX_MUST_WAIT : rx_offers_reach(self, RX_LOCAL);
}

/* A failure reaches the requests through their results. */
static void end_taking_back(rx_task *taker, rx_status status)
{
    (void)status;
    offers_of_taker(taker)->taker_is_queued = false;
}

static bool watch_requests(rx_channel *channel)
{
    rx_offers *self = (rx_offers *)channel;
    if (rx_channel_has_reached(channel, &self->requested) || self->taker_is_queued)
        return false;
    if (!rx_offers_are_overdue(self))
        return true;
    self->taker_is_queued = true;
    self->taker = (rx_task){.call = "a request", .run = take_back, .end = end_taking_back};
    rx_backlog_add(channel->peer, &self->taker);
    rx_busy_mark(channel->peer);
    return false;
}

static const rx_channel_kind kind = {
    .ship = ship, .collect = watch_requests, .pause = rx_offers_pause};

/* Under the mutex. */
static rx_status read_answer(rx_offers *self, const rx_header *answer, const void *data,
                             size_t length)
{
    uint64_t number = self->answered;
    if (number == self->offered || answer->place > RX_NO_PLACE)
        return RX_ERR_MALFORMED;
    rx_channel_set(&self->answered, number + 1);
    if (number == 0) {
        if (length !=
            (answer->place == RX_NO_PLACE ? 0 : rx_greeting_bytes(self->connection.owner)))
            return RX_ERR_MALFORMED;
        self->place = answer->place;
        memcpy(self->peer_stash, data, length);
        return RX_OK;
    }
    rx_sent_offer *offer = &self->sent[number % RX_OFFER_CREDITS];
    if (answer->declined) {
        offer->ours |= number >= self->settled;
        return self->unresponsive ? RX_OK : RX_ERR_MALFORMED;
    }
    if (number != self->settled || offer->ours)
        return RX_ERR_MALFORMED;
    rx_status status = rx_carrier_take_results(&self->channel, answer, data, length);
    if (!status)
        rx_offers_settle(self);
    return status;
}

static bool take_answer(void *context, const void *message, size_t length)
{
    rx_offers *self = context;
    rx_header answer;
    memcpy(&answer, message, sizeof answer);
    rx_mutex_enter(&self->channel.mutex);
    rx_status status =
        read_answer(self, &answer, (const char *)message + sizeof answer, length - sizeof answer);
    rx_offers_review(self);
    rx_mutex_leave(&self->channel.mutex);
    if (status)
        rx_window_break(self->connection.owner, self->connection.rank, status);
    rx_channel_wake(&self->channel);
    return true;
}

rx_offers *rx_offers_new(rx_peer *peer)
{
    rx_offers *self = calloc(1, sizeof *self + rx_greeting_bytes(peer->win));
    if (!self)
        return NULL;
    self->channel.kind = &kind;
    self->channel.peer = peer;
    self->channel.capacity = (uint32_t)rx_min(rx_carrier_connect(&self->connection, peer),
                                              RX_STASH_LARGE - sizeof(rx_header));
    rx_poller *progress = self->connection.progress;
    self->same_network = progress && progress == peer->win->memory.rma->progress;
    self->answers = (rx_stream){.consume = take_answer, .context = self};
    return self;
}

void rx_offers_delete(rx_offers *self)
{
    rx_channel_close(&self->channel);
    rx_layout_table_delete(self->table);
    for (int i = 0; i < RX_OFFER_CREDITS; i++) {
        if (self->sent[i].batch.records)
            rx_packet_free(self->sent[i].batch.records - RX_CHANNEL_HEADROOM);
    }
    rx_stash_forget(rx_stash_of(self->connection.owner), &self->connection.unsent);
    rx_stream_clear(&self->answers);
    rx_stream_clear(&self->incoming);
    if (rx_pending_is_empty(&self->connection.unsent))
        free(self);
}

static rx_status greet(rx_offers *self)
{
    unsigned char *packet = rx_packet_for(RX_CHANNEL_HEADROOM);
    if (!packet)
        return rx_window_break(self->connection.owner, self->connection.rank, RX_ERR_MEMORY);
    rx_mutex_enter(&self->channel.mutex);
    bool first = !self->offered;
    if (first)
        self->offered = self->settled = 1;
    rx_mutex_leave(&self->channel.mutex);
    if (first)
        rx_envelope_send(rx_connection_count(&self->connection), (rx_header){.kind = RX_OFFER},
                         packet, 0);
    else
        rx_packet_free(packet);
    return RX_OK;
}

rx_status rx_offers_submit(rx_offers *self, const rx_op *op)
{
    rx_channel *channel = &self->channel;
    rx_status status = RX_LIKELY(self->offered) ? RX_OK : greet(self);
    if (!status)
        status = rx_channel_submit(channel, op);
    if (op->completion && op->fetches) {
        rx_mutex_enter(&channel->mutex);
        rx_channel_set(&self->requested, rx_channel_get(&channel->goal[RX_LOCAL]));
        rx_mutex_leave(&channel->mutex);
    }
    return status == RX_LATER && rx_offers_are_overdue(self) ? RX_MUST_WAIT : status;
}

/* Only a waiter takes a batch back, so an attempt must not leave behind one that cannot be
 * shipped. */
rx_status rx_offers_notify(rx_offers *self, const rx_op *op)
{
    rx_mutex_enter(&self->channel.mutex);
    bool is_stuck = op->attempt && !can_ship(self);
    rx_mutex_leave(&self->channel.mutex);
    rx_status status = is_stuck ? RX_LATER : rx_channel_notify(&self->channel, op);
    return status == RX_LATER && rx_offers_are_overdue(self) ? RX_MUST_WAIT : status;
}

void rx_offers_push(rx_offers *self, rx_level level)
{
    if (rx_channel_get(&self->channel.goal[level]) > rx_channel_get(&self->channel.shipped))
        ship(&self->channel);
}

rx_status rx_offers_reach(rx_offers *self, rx_level level)
{
    rx_channel *channel = &self->channel;
    uint64_t count = rx_channel_get(&channel->goal[level]);
    if (rx_channel_get(&channel->finished) >= count)
        return RX_OK;
    rx_status status = RX_OK;
    for (rx_waiter waiter = rx_channel_waiter(channel);
         !status && rx_channel_get(&channel->finished) < count;) {
        if (count > rx_channel_get(&channel->shipped))
            ship(channel);
        status = rx_offers_pause(channel, &waiter);
    }
    if (status)
        rx_channel_abandon(channel, status);
    return status;
}

void rx_offers_await_answers(rx_offers *self)
{
    rx_waiter_reach(rx_channel_waiter(&self->channel), &self->answered, self->offered);
    rx_waiter_reach(rx_channel_waiter(&self->channel), &self->repeated, self->fetched);
}
