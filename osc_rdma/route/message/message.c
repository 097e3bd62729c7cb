#include "route/message/message.h"

#include <stdlib.h>

#include "core/wire/packet.h"
#include "route/batch/carrier.h"
#include "route/message/lookup.h"
#include "route/message/origin.h"
#include "route/message/target.h"
#include "route/peers.h"
#include "window/fault.h"

/* From here on, landing in place saves more than it costs to wait for the target's post first. */
enum {
    IN_PLACE_BYTES_BEHIND_GOAL = 256 * 1024
};

static bool is_by_message(const rx_window *win, int rank)
{
    return rx_path_to(win, rank)->route == &rx_message_route;
}

static void send_alarms(rx_window *win)
{
    for (int rank = 0; rank < win->size; rank++) {
        rx_peer *peer = is_by_message(win, rank) ? rx_peer_at(win, rank) : NULL;
        if (peer)
            rx_message_send_out_of_band(peer, (rx_header){.kind = RX_ALARM}, 0);
    }
}

/* The loop is needed since asking for an answer can take one more batch, which the first answer to
 * come need not cover. */
static void drain(rx_window *win)
{
    const rx_routing *routing = rx_routing_of(win);
    rx_peer *peer = routing->carrier->ends_with_window ? rx_newest_peer(win) : NULL;
    for (; peer; peer = peer->older) {
        bool sends = rx_link_of(peer)->sync->asynchronous;
        const rx_channel *channel = sends ? rx_channel_of(peer) : NULL;
        while (channel && !rx_channel_has_reached(channel, &channel->shipped) &&
               !rx_message_reach(peer, &channel->shipped))
            continue;
    }
    rx_carrier_drain(win);
}

static rx_status open_wire(rx_peer *peer)
{
    rx_wire *wire = rx_link_of(peer)->channel = calloc(1, sizeof *wire);
    if (!wire)
        return RX_ERR_MEMORY;
    wire->channel.kind = &rx_message_channel;
    wire->channel.peer = peer;
    rx_link_of(peer)->batches = &wire->channel;
    wire->channel.capacity = rx_carrier_connect(&wire->connection, peer);
    wire->requests = (rx_stream){.consume = rx_message_serve, .context = wire};
    wire->replies = (rx_stream){.consume = rx_message_take_reply, .context = &wire->channel};
    return RX_OK;
}

static void close_wire(rx_peer *peer)
{
    rx_wire *wire = rx_wire_of(peer);
    rx_channel_close(&wire->channel);
    rx_packet_free(rx_link_of(peer)->cache.page);
    rx_layout_table_delete(wire->service.table);
    rx_stream_clear(&wire->requests);
    rx_stream_clear(&wire->replies);
    rx_packet_free(wire->service.packet);
    if (rx_pending_is_empty(&wire->connection.unsent))
        free(wire);
}

static rx_status receive(rx_peer *peer, const rx_header *header, const void *message, size_t length)
{
    rx_wire *wire = rx_wire_of(peer);
    if (header->kind > RX_REPLY)
        return RX_ERR_MALFORMED;
    if (header->kind == RX_REQUEST)
        rx_message_take_credit(wire, header);
    return rx_stream_push(header->kind == RX_REPLY ? &wire->replies : &wire->requests,
                          header->number, message, length);
}

/* The next batch follows the put in the stream, so its reply covers the put too. */
static rx_status put_in_place(rx_peer *peer, const rx_op *op)
{
    rx_wire *wire = rx_wire_of(peer);
    rx_channel *channel = &wire->channel;
    rx_status status = rx_message_reach_for(peer, &channel->ordering_goal, op);
    if (!status && rx_pending_count(&wire->connection.unsent) >= 2 * (uint64_t)RX_CREDITS)
        status = op->attempt ? RX_LATER : rx_carrier_await_sends(&wire->connection);
    if (status)
        return status;
    rx_waiter waiter = rx_waiter_for(peer->win, peer->rank, RX_FOR_SENDS);
    for (uint64_t done = 0; !status && done < op->bytes;) {
        uint32_t chunk = (uint32_t)rx_min(op->bytes - done, wire->connection.largest_put);
        rx_completion_hold(op->completion);
        if (rx_connection_put(&wire->connection, op->source.address + done,
                              peer->base + op->target.address + done, chunk, op->completion)) {
            done += chunk;
            waiter = rx_waiter_for(peer->win, peer->rank, RX_FOR_SENDS);
            continue;
        }
        rx_completion_drop(op->completion, RX_OK);
        status = op->attempt ? rx_op_stop(op, done, RX_LATER) : rx_waiter_pause(&waiter);
    }
    rx_mutex_enter(&channel->mutex);
    rx_channel_extend(channel, &channel->goal[RX_REMOTE]);
    rx_channel_extend(channel, &wire->puts);
    wire->under_way += op->bytes;
    rx_mutex_leave(&channel->mutex);
    return status;
}

static bool lands_in_place(rx_wire *wire, const rx_op *op)
{
    if (op->bytes < wire->connection.least_put || rx_code_is_atomic(op->code) ||
        !rx_op_is_flat(op) || !rx_connection_can_put(&wire->connection) ||
        wire->channel.peer->on_device)
        return false;
    return op->code == RX_GET || op->bytes >= IN_PLACE_BYTES_BEHIND_GOAL ||
           rx_channel_has_reached(&wire->channel, &wire->channel.post);
}

static rx_status get_in_place(rx_wire *wire, const rx_op *op, bool lingers)
{
    rx_mutex_enter(&wire->channel.mutex);
    wire->under_way += op->bytes;
    rx_mutex_leave(&wire->channel.mutex);
    rx_status status = rx_channel_copy(&wire->channel, op, 0, wire->connection.largest_put);
    return status || lingers ? status : rx_channel_send(&wire->channel, op);
}

/* A large operation is left to move in the background. One that fetches nothing and fits its batch
 * stays there, so that a flush can travel with it. So does one of a burst, while the target has
 * earlier ones to work on. */
static rx_status submit_large(rx_wire *wire, const rx_op *op)
{
    bool has_thread = rx_permits(wire->connection.permit) && !rx_on_progress_thread();
    bool follows = has_thread && rx_thread_step_aside();
    bool lingers = follows && rx_launches_are_a_burst(&rx_thread_launches) &&
                   !rx_channel_has_reached(&wire->channel, &wire->channel.shipped);
    rx_status status;
    if (!lands_in_place(wire, op))
        status = rx_channel_submit(&wire->channel, op);
    else if (op->code == RX_PUT)
        status = put_in_place(wire->channel.peer, op);
    else
        status = get_in_place(wire, op, lingers);
    bool launches =
        has_thread && (op->fetches || status || !rx_pending_is_empty(&wire->connection.unsent));
    if (launches && !lingers)
        rx_channel_launch(&wire->channel);
    if (launches || follows)
        rx_thread_launch();
    return status;
}

static rx_status submit(rx_peer *peer, const rx_op *op)
{
    rx_wire *wire = rx_wire_of(peer);
    if (RX_LIKELY(op->bytes < rx_min(RX_BACKGROUND_BYTES, wire->connection.least_put)))
        return rx_channel_submit(&wire->channel, op);
    return submit_large(wire, op);
}

/* A put that lands in place is ahead of the batch with the notification. A get that is sent
 * directly from the window reads it until the get is complete, and so is waited for. */
static rx_status notify(rx_peer *peer, const rx_op *op)
{
    rx_channel *channel = rx_channel_of(peer);
    rx_status status = rx_message_reach_for(peer, &channel->copies, op);
    return status ? status : rx_channel_notify(channel, op);
}

static rx_status push(rx_peer *peer, rx_level level)
{
    rx_wire *wire = rx_wire_of(peer);
    const rx_word *goal = &wire->channel.goal[level];
    if (level == RX_LOCAL && rx_channel_has_reached(&wire->channel, goal))
        return RX_OK;
    return rx_message_ask(wire, rx_channel_get(goal));
}

static rx_status wait_for_peer(rx_peer *peer, rx_level level)
{
    rx_wire *wire = rx_wire_of(peer);
    rx_status status = rx_message_reach(peer, &wire->channel.goal[level]);
    if (!status && !rx_channel_has_reached(&wire->channel, &wire->puts))
        status = rx_carrier_await_sends(&wire->connection);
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

const rx_route rx_message_route = {
    .name = "message",
    .kind = RX_MESSAGE,
    .needs_target = true,
    .start = rx_carrier_start,
    .alarm = send_alarms,
    .drain = drain,
    .stop_polling = rx_carrier_stop,
    .open = open_wire,
    .close = close_wire,
    .receive = receive,
    .submit = submit,
    .notify = notify,
    .push = push,
    .wait = wait_for_peer,
    .is_idle = is_idle,
    .find_regions = rx_message_look_up,
};
