#include "route/message/sync.h"

#include "route/batch/carrier.h"
#include "route/message/origin.h"
#include "route/message/target.h"
#include "route/route.h"
#include "window/fault.h"

/* A request with a timeout is shipped at once, so that those to many ranks are under way
 * together. */
rx_status rx_message_lock(rx_peer *peer, size_t word, rx_lock_attempt attempt, uint64_t *held)
{
    RX_ASSERT(word == RX_WORD(lock));
    rx_channel *channel = rx_channel_of(peer);
    rx_control_record control = {
        .record = {.kind = RX_RECORD_LOCK,
                   .bytes = (uint32_t)(attempt.timeout / 1000),
                   .offset = attempt.holder},
        .result = {.address = rx_address(held), .bytes = attempt.timeout ? sizeof *held : 0},
        .goals = {&channel->ordering_goal, &channel->grant,
                  attempt.lazy ? &channel->goal[RX_REMOTE] : NULL}};
    *held = attempt.timeout ? 0 : attempt.holder;
    rx_status status = rx_channel_control(channel, &control);
    if (status || !attempt.timeout)
        return status;
    return rx_message_ask(rx_wire_of(peer), rx_channel_get(&channel->grant));
}

rx_status rx_message_wait_for_grant(rx_peer *peer)
{
    return rx_message_reach(peer, &rx_channel_of(peer)->ordering_goal);
}

/* A get that the peer sends directly from its window reads it until the get is complete. */
static rx_status unlock(rx_peer *peer, size_t word, uint64_t holder)
{
    RX_ASSERT(word == RX_WORD(lock));
    rx_channel *channel = rx_channel_of(peer);
    rx_control_record control = {.record = {.kind = RX_RECORD_UNLOCK, .offset = holder}};
    rx_status status = rx_message_reach(peer, &channel->copies);
    return status ? status : rx_channel_control(channel, &control);
}

/* A transfer that lands in place is no record of a batch, so it is flushed before the signal. After
 * bulk data that round trip costs little, and it spares the next transfer a wait for the ordering
 * goal. */
static rx_status signal_in_batch(rx_peer *peer, size_t word, uint64_t delta)
{
    rx_wire *wire = rx_wire_of(peer);
    rx_channel *channel = &wire->channel;
    bool bulk = !rx_channel_has_reached(channel, &wire->puts) ||
                !rx_channel_has_reached(channel, &channel->copies);
    rx_status status = bulk ? rx_route_flush(peer, RX_REMOTE) : RX_OK;
    return status ? status : rx_channel_signal(channel, word, delta);
}

rx_status rx_message_notify(rx_peer *peer, size_t word, uint64_t delta)
{
    rx_header header = {.kind = RX_SIGNAL, .number = (uint32_t)word};
    rx_status status = rx_message_send_out_of_band(peer, header, delta);
    return status ? rx_window_break(peer->win, peer->rank, status) : RX_OK;
}

rx_status rx_message_drain_sends(rx_peer *peer, bool only_notified)
{
    rx_wire *wire = rx_wire_of(peer);
    rx_status status = only_notified ? RX_OK : rx_message_ask(wire, 0);
    return status ? status : rx_carrier_await_sends(&wire->connection);
}

static rx_status start(rx_peer *peer)
{
    rx_channel *channel = rx_channel_of(peer);
    rx_control_record control = {.record = {.kind = RX_RECORD_START},
                                 .goals = {&channel->ordering_goal, &channel->post}};
    return rx_channel_control(channel, &control);
}

const rx_sync rx_message_sync = {
    .asynchronous = true,
    .lock = rx_message_lock,
    .unlock = unlock,
    .signal = signal_in_batch,
    .notify = rx_message_notify,
    .wait_for_grant = rx_message_wait_for_grant,
    .drain_sends = rx_message_drain_sends,
    .start = start,
    .post = rx_message_post,
};
