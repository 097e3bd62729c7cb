/* The origin's end of the message route. */
#include "route/message.h"

#include <stdlib.h>

#include "core/packet.h"
#include "route/wire.h"
#include "window/fault.h"

/* From here on, landing in place saves more than the extra message costs. */
enum {
    IN_PLACE_BYTES = 96 * 1024,
    LARGEST_PUT = 1 << 30
};

/* Ships the open batch, or an empty one if it takes that to get a reply that reaches `goal`.
 * Returns false while credits are short. */
static bool ship_for(rx_wire *wire, uint64_t goal)
{
    rx_channel *channel = &wire->channel;
    rx_mutex_enter(&channel->mutex);
    bool ask = goal > rx_max(wire->asked, channel->finished);
    bool due = channel->batch.records || (ask && !rx_channel_begin(channel));
    if (!due || channel->shipped - channel->finished >= RX_CREDITS) {
        rx_mutex_leave(&channel->mutex);
        return !due;
    }
    rx_header header = {.number = (uint32_t)channel->shipped, .wants_reply = ask};
    rx_batch batch = rx_channel_take(channel);
    header.reply = batch.reply;
    if (ask || batch.reply) {
        wire->asked = channel->shipped;
        rx_tally(&channel->peer->round_trips[RX_MESSAGE], 1);
    }
    /* Until the carrier has counted it, another thread would take the batch for gone. */
    rx_count(&wire->outlet.unsent, 1);
    rx_mutex_leave(&channel->mutex);
    rx_wire_send(wire, header, batch.records - RX_CHANNEL_HEADROOM, batch.used);
    rx_count(&wire->outlet.unsent, -1);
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

static const rx_channel_kind kind = {ship, NULL, pause_for_peer};

static rx_status take_reply(rx_channel *channel, const rx_header *header, const void *data,
                            size_t length)
{
    uint64_t finished = channel->finished + (uint32_t)(header->served - channel->finished);
    rx_status refusal = header->status == RX_ERR_RANGE ? RX_ERR_RANGE : RX_ERR_MALFORMED;
    if (finished > channel->shipped || length != (header->status ? 0 : header->reply))
        return RX_ERR_MALFORMED;
    if (header->status == RX_ERR_TRANSPORT || header->status == RX_ERR_MEMORY)
        return header->status;
    if (header->status)
        rx_window_refused(channel->peer->win, channel->peer->rank, refusal);
    rx_status status = rx_results_deliver(&channel->results, data, header->reply,
                                          header->status ? refusal : RX_OK);
    rx_channel_set(&channel->finished, finished);
    return status;
}

static bool on_reply(void *context, const void *message, size_t length)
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
    return true;
}

static rx_status open_wire(rx_peer *peer)
{
    rx_wire *wire = peer->channel = calloc(1, sizeof *wire);
    if (!wire)
        return RX_ERR_MEMORY;
    rx_outlet_init(&wire->outlet, peer->win, peer->rank);
    wire->channel.kind = &kind;
    wire->channel.peer = peer;
    wire->channel.capacity = (uint32_t)(wire->outlet.limit - sizeof(rx_header));
    wire->requests = (rx_stream){.consume = rx_wire_serve, .context = wire};
    wire->replies = (rx_stream){.consume = on_reply, .context = &wire->channel};
    return RX_OK;
}

static void close_wire(rx_peer *peer)
{
    rx_wire *wire = rx_wire_of(peer);
    rx_channel_abandon(&wire->channel, RX_ERR_TRANSPORT);
    rx_stream_clear(&wire->requests);
    rx_stream_clear(&wire->replies);
    rx_packet_free(wire->service.packet);
    if (!wire->outlet.unsent)
        free(wire);
}

static rx_status ask(rx_wire *wire, uint64_t goal)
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
    rx_status status = ask(wire, count);
    if (!status)
        status = rx_waiter_reach(rx_channel_waiter(&wire->channel), &wire->channel.finished, count);
    if (status)
        rx_channel_abandon(&wire->channel, status);
    return status;
}

static rx_status drain(rx_window *win, int rank, const rx_word *unsent)
{
    rx_status status = RX_OK;
    for (rx_waiter waiter = rx_waiter_for(win, rank, RX_FOR_SENDS); !status && *unsent;)
        status = rx_waiter_pause(&waiter);
    return status;
}

rx_status rx_message_depart(rx_peer *peer)
{
    rx_wire *wire = rx_wire_of(peer);
    rx_status status = ask(wire, 0);
    return status ? status : drain(peer->win, peer->rank, &wire->outlet.unsent);
}

bool rx_message_has_bulk(const rx_peer *peer)
{
    const rx_wire *wire = rx_wire_of(peer);
    return !rx_channel_has_reached(&wire->channel, &wire->puts) ||
           !rx_channel_has_reached(&wire->channel, &wire->channel.copies);
}

/* Another thread could use up the credits between this look and the operation. */
bool rx_message_has_room(const rx_peer *peer, const rx_op *op)
{
    const rx_channel *channel = rx_channel_of(peer);
    if (rx_threaded || op->bytes >= IN_PLACE_BYTES)
        return false;
    uint64_t for_each_byte = op->target.layout ? 3 + sizeof(rx_wire_vector) : 3;
    uint64_t batches = 2 + 2 * for_each_byte * op->bytes / channel->capacity;
    return channel->shipped - channel->finished + batches <= RX_CREDITS;
}

static rx_status send_apart(rx_peer *peer, rx_header header, uint64_t payload)
{
    rx_window *win = peer->win;
    unsigned char *packet = rx_packet_for(RX_CHANNEL_HEADROOM + sizeof payload);
    if (!packet)
        return RX_ERR_MEMORY;
    memcpy(packet + RX_CHANNEL_HEADROOM, &payload, sizeof payload);
    rx_count(&win->notices.unreceived, 1);
    rx_wire_send(rx_wire_of(peer), header, packet, sizeof payload);
    return RX_OK;
}

rx_status rx_message_signal(rx_peer *peer, size_t word, uint64_t delta)
{
    rx_status status =
        send_apart(peer, (rx_header){.kind = RX_SIGNAL, .number = (uint32_t)word}, delta);
    return status ? rx_window_break(peer->win, peer->rank, status) : RX_OK;
}

/* The next batch follows the put in the stream, so its reply covers the put too. */
static rx_status put_in_place(rx_peer *peer, const rx_op *op)
{
    rx_wire *wire = rx_wire_of(peer);
    rx_channel *channel = &wire->channel;
    uint64_t limit = rx_min(wire->outlet.link.btl->btl_put_limit, LARGEST_PUT);
    rx_status status = rx_message_reach(peer, &channel->gate);
    rx_waiter waiter = rx_waiter_for(peer->win, peer->rank, RX_FOR_SENDS);
    for (uint64_t done = 0; !status && done < op->bytes;) {
        uint64_t chunk = rx_min(op->bytes - done, limit);
        rx_completion_hold(op->completion);
        if (wire->outlet.unsent < 2 * (uint64_t)RX_CREDITS &&
            rx_carrier_put(&wire->outlet, op->source.address + done,
                           peer->base + op->target.address + done, chunk, op->completion)) {
            done += chunk;
            waiter = rx_waiter_for(peer->win, peer->rank, RX_FOR_SENDS);
            continue;
        }
        rx_completion_drop(op->completion, RX_OK);
        status = rx_waiter_pause(&waiter);
    }
    rx_mutex_enter(&channel->mutex);
    rx_channel_extend(channel, &channel->goal[RX_REMOTE]);
    rx_channel_extend(channel, &wire->puts);
    rx_mutex_leave(&channel->mutex);
    return status;
}

static rx_status submit(rx_peer *peer, const rx_op *op)
{
    rx_wire *wire = rx_wire_of(peer);
    if (RX_LIKELY(op->bytes < IN_PLACE_BYTES) || rx_code_is_atomic(op->code) ||
        !rx_op_is_flat(op) || !rx_wire_streams_puts(wire) || peer->on_device)
        return rx_channel_submit(&wire->channel, op);
    if (op->code == RX_PUT)
        return put_in_place(peer, op);
    if (wire->outlet.link.btl->btl_put_limit < rx_min(op->bytes, LARGEST_PUT))
        return rx_channel_submit(&wire->channel, op);
    return rx_channel_copy(&wire->channel, op, 0, op->bytes);
}

static rx_status push(rx_peer *peer, rx_level level)
{
    rx_wire *wire = rx_wire_of(peer);
    const rx_word *goal = &wire->channel.goal[level];
    if (level == RX_LOCAL && rx_channel_has_reached(&wire->channel, goal))
        return RX_OK;
    return ask(wire, rx_channel_get(goal));
}

static rx_status wait_for_peer(rx_peer *peer, rx_level level)
{
    rx_wire *wire = rx_wire_of(peer);
    rx_status status = rx_message_reach(peer, &wire->channel.goal[level]);
    if (!status && !rx_channel_has_reached(&wire->channel, &wire->puts))
        status = drain(peer->win, peer->rank, &wire->outlet.unsent);
    return status;
}

static bool is_idle(rx_peer *peer)
{
    rx_channel *channel = rx_channel_of(peer);
    rx_mutex_enter(&channel->mutex);
    bool idle = !channel->batch.records &&
                rx_channel_has_reached(channel, &channel->goal[RX_REMOTE]) &&
                rx_channel_has_reached(channel, &channel->goal[RX_LOCAL]);
    rx_mutex_leave(&channel->mutex);
    return idle;
}

const rx_route rx_message_route = {open_wire, close_wire, submit, push, wait_for_peer, is_idle};

static void send_alarms(rx_window *win)
{
    for (int rank = 0; rank < win->size; rank++) {
        rx_peer *peer = rx_window_route(win, rank) == RX_MESSAGE ? rx_route_peer(win, rank) : NULL;
        if (peer)
            send_apart(peer, (rx_header){.kind = RX_ALARM}, 0);
    }
}

rx_status rx_message_start(rx_window *win)
{
    win->fault.alarm_by_message = send_alarms;
    return rx_carrier_start(win, rx_wire_receive);
}

/* With the PML no message may be left when the ranks part. Asking for an answer can take one more
 * batch, which the answer that comes first need not cover. */
void rx_message_settle(rx_window *win)
{
    for (int rank = 0; win->plan.carrier == RX_CARRIER_PML && rank < win->size; rank++) {
        rx_peer *peer = win->peers[rank];
        const rx_channel *channel = peer && peer->route == RX_MESSAGE ? rx_channel_of(peer) : NULL;
        while (channel && !rx_channel_has_reached(channel, &channel->shipped) &&
               !rx_message_reach(peer, &channel->shipped))
            continue;
    }
    drain(win, RX_ANY_RANK, &win->unsent);
}

void rx_message_stop(rx_window *win)
{
    rx_carrier_stop(win);
}
