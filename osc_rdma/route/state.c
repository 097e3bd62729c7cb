#include "route/state.h"

#include "route/channel.h"
#include "route/message.h"
#include "route/transfer.h"
#include "window/fault.h"

static rx_remote by_leader(const rx_peer *peer, size_t word)
{
    const rx_state_link *link = &peer->state_link;
    return (rx_remote){link->state_endpoint, link->state_address + word, link->state_handle};
}

rx_status rx_state_swap(rx_peer *peer, size_t word, uint64_t expected, uint64_t desired,
                        uint64_t *seen)
{
    if (peer->state_access == RX_STATE_BY_BTL) {
        rx_atomic swap = {.compares = true, .operand = desired, .expected = expected};
        return rx_transfer_atomic(peer, by_leader(peer, word), swap, seen);
    }
    *seen = expected;
    atomic_compare_exchange_strong(rx_state_word(peer->state, word), seen, desired);
    return RX_OK;
}

static rx_status add(rx_peer *peer, size_t word, uint64_t delta)
{
    if (peer->state_access == RX_STATE_BY_BTL) {
        rx_atomic sum = {.op = MCA_BTL_ATOMIC_ADD, .operand = delta};
        return rx_transfer_atomic(peer, by_leader(peer, word), sum, NULL);
    }
    atomic_fetch_add(rx_state_word(peer->state, word), delta);
    return RX_OK;
}

static rx_waiter lock_waiter(const rx_peer *peer, size_t word)
{
    return rx_waiter_for(peer->win, peer->rank,
                         word == offsetof(rx_state, lock) ? RX_FOR_LOCK : RX_FOR_UPDATE_LOCK);
}

static rx_status lock_by_btl(rx_peer *peer, size_t word, uint64_t holder)
{
    rx_lock_attempt attempt = {.holder = holder};
    rx_status status = peer->win->fault.broken;
    uint64_t seen = 0;
    for (rx_waiter waiter = lock_waiter(peer, word); !status;) {
        uint64_t expected = seen, proposed = rx_lock_propose(&attempt, expected);
        status = rx_state_swap(peer, word, expected, proposed, &seen);
        if (status || seen != expected)
            continue;
        if (rx_lock_swapped(&attempt, expected, proposed))
            break;
        seen = proposed;
        status = rx_waiter_pause(&waiter);
    }
    return status;
}

rx_status rx_state_lock_slowly(rx_peer *peer, size_t word, uint64_t holder)
{
    if (peer->state_access == RX_STATE_BY_BTL)
        return lock_by_btl(peer, word, holder);
    if (rx_state_rides(peer)) {
        rx_channel *channel = rx_channel_of(peer);
        rx_control_record control = {
            .record = {.kind = RX_RECORD_LOCK, .offset = holder},
            .goals = {&channel->goal[RX_REMOTE], &channel->gate, &channel->grant}};
        return rx_channel_control(channel, &control);
    }
    rx_lock_attempt attempt = {.holder = holder};
    rx_status status = RX_OK;
    for (rx_waiter waiter = lock_waiter(peer, word);
         !status && !rx_lock_try(rx_state_word(peer->state, word), &attempt);)
        status = rx_waiter_pause(&waiter);
    return status;
}

rx_status rx_state_confirm(rx_peer *peer)
{
    return rx_state_rides(peer) ? rx_message_reach(peer, &rx_channel_of(peer)->gate) : RX_OK;
}

/* A get that the peer sends straight from its window reads it until the get is complete. */
static rx_status end_copies(rx_peer *peer)
{
    return rx_message_reach(peer, &rx_channel_of(peer)->copies);
}

rx_status rx_state_unlock_slowly(rx_peer *peer, size_t word, uint64_t holder)
{
    if (!rx_state_rides(peer))
        return add(peer, word, -holder);
    rx_control_record control = {.record = {.kind = RX_RECORD_UNLOCK, .offset = holder}};
    rx_status status = end_copies(peer);
    return status ? status : rx_channel_control(rx_channel_of(peer), &control);
}

static rx_status signal_in_batch(rx_peer *peer, size_t word, uint64_t delta, bool behind)
{
    rx_channel *channel = rx_channel_of(peer);
    rx_control_record control = {
        .record = {.kind = RX_RECORD_SIGNAL, .bytes = (uint32_t)word, .offset = delta}};
    /* Nobody waits for these operations now, so nothing that bypasses the batches may pass them. */
    if (behind && !rx_channel_has_reached(channel, &channel->goal[RX_REMOTE])) {
        control.goals[0] = &channel->gate;
        control.goals[1] = &channel->goal[RX_REMOTE];
    }
    rx_status status = rx_channel_control(channel, &control);
    return status ? status : rx_channel_ship(channel);
}

rx_status rx_state_signal(rx_peer *peer, size_t word, uint64_t delta)
{
    return rx_state_rides(peer) ? signal_in_batch(peer, word, delta, false)
                                : add(peer, word, delta);
}

rx_status rx_state_signal_behind(rx_peer *peer, size_t word, uint64_t delta)
{
    rx_status status = RX_OK;
    if (rx_state_rides(peer)) {
        /* After bulk data a round trip costs little, and spares the next transfer the gate. */
        if (rx_message_has_bulk(peer))
            status = rx_route_flush(peer, RX_REMOTE);
        return status ? status : signal_in_batch(peer, word, delta, true);
    }
    if (peer->route == RX_SINGLE_COPY && !peer->win->plan.uses_rdma &&
        !rx_routes[RX_SINGLE_COPY]->is_idle(peer))
        return signal_in_batch(peer, word, delta, true);
    status = rx_route_flush(peer, RX_REMOTE);
    return status ? status : add(peer, word, delta);
}

rx_status rx_state_depart(rx_peer *peer)
{
    return rx_state_rides(peer) ? rx_message_depart(peer) : RX_OK;
}
