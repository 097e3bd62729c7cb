#include "route/message/origin.h"

#include "core/wire/packet.h"
#include "net/ip/doorbell.h"
#include "route/batch/carrier.h"
#include "window/fault.h"

/* Ships the open batch, or an empty one if it takes that to get a reply that reaches `goal`.
 * Returns false while credits are short. */
static bool ship_for(rx_wire *wire, uint64_t goal)
{
    rx_channel *channel = &wire->channel;
    rx_mutex_enter(&channel->mutex);
    uint64_t assured = rx_max(channel->asked, channel->finished);
    bool ask = goal > assured;
    bool due = channel->batch.records || (ask && !rx_channel_begin(channel));
    if (!due || channel->shipped - channel->finished >= RX_CREDITS) {
        rx_mutex_leave(&channel->mutex);
        return !due;
    }
    rx_service_counts ours = atomic_load_explicit(&wire->service.counts, memory_order_acquire);
    rx_header header = {.number = (uint32_t)channel->shipped,
                        .served = ours.served,
                        .replies = (uint8_t)ours.replies,
                        .wants_reply = ask || channel->shipped + 1 - assured >= RX_CREDITS / 2};
    rx_batch batch = rx_channel_take(channel);
    RX_ASSERT(channel->shipped - channel->finished <= RX_CREDITS);
    header.reply = batch.reply;
    wire->under_way += batch.used + batch.reply;
    if (header.wants_reply || batch.reply)
        channel->asked = channel->shipped;
    if (ask || batch.reply)
        rx_count_round_trip(channel->peer, RX_MESSAGE);
    /* The message is counted under the mutex, or another thread could take the batch for sent
     * already. */
    rx_unsent *unsent = rx_connection_count(&wire->connection);
    rx_mutex_leave(&channel->mutex);
    rx_envelope_send(unsent, header, batch.records - RX_CHANNEL_HEADROOM, batch.used);
    return true;
}

static bool ship(rx_channel *channel)
{
    return ship_for((rx_wire *)channel, 0);
}

static rx_status pause_for_peer(rx_channel *channel, rx_waiter *waiter)
{
    (void)channel;
    return rx_waiter_pause(waiter);
}

/* Under the mutex. */
static bool needs_target(const rx_wire *wire)
{
    const rx_channel *channel = &wire->channel;
    return channel->finished < channel->asked || !rx_pending_is_empty(&wire->connection.unsent);
}

static bool ring_if_overdue(rx_channel *channel)
{
    rx_wire *wire = (rx_wire *)channel;
    const rx_connection *connection = &wire->connection;
    if (!connection->carrier->address_table)
        return false;
    uint64_t now = rx_signs.pass_time;
    rx_mutex_enter(&channel->mutex);
    bool waits = needs_target(wire);
    if (!waits)
        rx_patience_rest(&wire->patience);
    bool rings = waits && rx_patience_is_over(&wire->patience, now, wire->under_way);
    rx_patience patience = wire->patience;
    rx_mutex_leave(&channel->mutex);
    if (rings) {
        rx_tally(&rx_routing_of(connection->owner)->rings, 1);
        rx_doorbell_ring(connection->carrier->address_table, connection->endpoint, patience.rings);
    }
    return waits && now < patience.since + RX_EAGER_TIME;
}

const rx_channel_kind rx_message_channel = {
    .ship = ship, .collect = ring_if_overdue, .pause = pause_for_peer};

/* A header has only the low bits of the count. */
static uint64_t served_by(const rx_channel *channel, const rx_header *header)
{
    return channel->finished + (uint32_t)(header->served - channel->finished);
}

/* Under the mutex. */
static void finish_up_to(rx_wire *wire, uint64_t count)
{
    if (count == wire->channel.shipped)
        wire->under_way = 0;
    rx_channel_set(&wire->channel.finished, count);
}

static rx_status take_reply(rx_channel *channel, const rx_header *header, const void *data,
                            size_t length)
{
    uint64_t finished = served_by(channel, header);
    if (finished > channel->shipped)
        return RX_ERR_MALFORMED;
    rx_status status = rx_carrier_take_results(channel, header, data, length);
    if (status)
        return status;
    rx_wire *wire = (rx_wire *)channel;
    rx_patience_answered(&wire->patience, rx_signs.pass_time, header->server, wire->under_way);
    wire->replies_taken++;
    finish_up_to(wire, finished);
    return RX_OK;
}

/* A request may be stale, or have passed a reply with results or an error. Its count is then
 * dropped, which is safe since an origin asks for the replies that it needs. */
void rx_message_take_credit(rx_wire *wire, const rx_header *request)
{
    rx_channel *channel = &wire->channel;
    rx_mutex_enter(&channel->mutex);
    uint64_t finished = served_by(channel, request);
    bool is_news = request->replies == wire->replies_taken && finished > channel->finished &&
                   finished <= channel->shipped;
    if (is_news)
        finish_up_to(wire, finished);
    rx_mutex_leave(&channel->mutex);
    if (is_news)
        rx_channel_wake(channel);
}

bool rx_message_take_reply(void *context, const void *message, size_t length)
{
    rx_channel *channel = context;
    rx_header header;
    memcpy(&header, message, sizeof header);
    rx_mutex_enter(&channel->mutex);
    rx_status status =
        take_reply(channel, &header, (const char *)message + sizeof header, length - sizeof header);
    rx_mutex_leave(&channel->mutex);
    if (status)
        rx_window_break(channel->peer->win, channel->peer->rank, status);
    rx_channel_wake(channel);
    return true;
}

rx_status rx_message_ask(rx_wire *wire, uint64_t goal)
{
    rx_status status = RX_OK;
    for (rx_waiter waiter = rx_channel_waiter(&wire->channel); !status && !ship_for(wire, goal);)
        status = rx_waiter_pause(&waiter);
    return status;
}

/* Another thread may have moved the goal since the push, so this asks again. */
rx_status rx_message_reach(rx_peer *peer, const rx_word *goal)
{
    rx_wire *wire = rx_wire_of(peer);
    uint64_t count = rx_channel_get(goal);
    if (rx_channel_get(&wire->channel.finished) >= count)
        return RX_OK;
    rx_status status = rx_message_ask(wire, count);
    if (!status)
        status = rx_waiter_reach(rx_channel_waiter(&wire->channel), &wire->channel.finished, count);
    if (status)
        rx_channel_abandon(&wire->channel, status);
    return status;
}

rx_status rx_message_reach_for(rx_peer *peer, const rx_word *goal, const rx_op *op)
{
    if (!op->attempt)
        return rx_message_reach(peer, goal);
    if (rx_channel_has_reached(rx_channel_of(peer), goal))
        return RX_OK;
    ship_for(rx_wire_of(peer), rx_channel_get(goal));
    return RX_LATER;
}

rx_status rx_message_send_out_of_band(rx_peer *peer, rx_header header, uint64_t payload)
{
    rx_window *win = peer->win;
    unsigned char *packet = rx_packet_for(RX_CHANNEL_HEADROOM + sizeof payload);
    if (!packet)
        return RX_ERR_MEMORY;
    memcpy(packet + RX_CHANNEL_HEADROOM, &payload, sizeof payload);
    rx_count(&win->control_messages.unreceived, 1);
    rx_envelope_send(rx_connection_count(&rx_wire_of(peer)->connection), header, packet,
                     sizeof payload);
    return RX_OK;
}
