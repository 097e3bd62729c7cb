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

/* One step with the BTL's atomics. A swap of a word for itself is how we look at it. */
static rx_status step_by_btl(rx_peer *peer, size_t word, rx_lock_attempt *attempt, uint64_t *seen,
                             rx_lock_step *step)
{
    uint64_t expected = *seen, desired = *seen;
    *step = rx_lock_next(attempt, expected, rx_nanoseconds(), &desired);
    if (*step == RX_LOCK_GIVE_UP)
        return RX_OK;
    if (*step == RX_LOCK_QUEUE) {
        rx_atomic ticket = {.op = MCA_BTL_ATOMIC_ADD, .operand = RX_LOCK_TICKET};
        rx_status status = rx_transfer_atomic(peer, by_leader(peer, word), ticket, seen);
        rx_lock_queued(attempt, *seen);
        *seen += RX_LOCK_TICKET;
        return status;
    }
    rx_status status = rx_state_swap(peer, word, expected, desired, seen);
    if (*seen == expected)
        *seen = desired;
    else
        *step = RX_LOCK_SWAP;
    return status;
}

static rx_status lock_directly(rx_peer *peer, size_t word, rx_lock_attempt attempt, uint64_t *held)
{
    rx_awaited what = word == offsetof(rx_state, lock)          ? RX_FOR_LOCK
                      : word == offsetof(rx_state, global_lock) ? RX_FOR_GLOBAL_LOCK
                                                                : RX_FOR_UPDATE_LOCK;
    rx_waiter waiter = rx_waiter_for(peer->win, peer->rank, what);
    rx_lock_step step = RX_LOCK_WAIT;
    rx_status status = peer->win->fault.broken;
    /* The first guess is a word that nobody holds, as our own side leaves it. */
    uint64_t seen = attempt.holder & RX_LOCK_SIDE;
    while (!status && step != RX_LOCK_TAKE && step != RX_LOCK_GIVE_UP) {
        if (peer->state_access == RX_STATE_BY_BTL)
            status = step_by_btl(peer, word, &attempt, &seen, &step);
        else
            step = rx_lock_try(rx_state_word(peer->state, word), &attempt, rx_nanoseconds());
        if (!status && step == RX_LOCK_WAIT)
            status = rx_waiter_pause(&waiter);
    }
    *held = !status && step == RX_LOCK_TAKE ? attempt.holder : 0;
    return status;
}

rx_status rx_state_try_lock(rx_peer *peer, size_t word, rx_lock_attempt attempt, uint64_t *held)
{
    if (!rx_state_rides(peer))
        return lock_directly(peer, word, attempt, held);
    rx_channel *channel = rx_channel_of(peer);
    rx_control_record control = {
        .record = {.kind = RX_RECORD_LOCK,
                   .bytes = (uint32_t)(attempt.timeout / 1000),
                   .offset = attempt.holder},
        .result = {.address = rx_address(held), .bytes = attempt.timeout ? sizeof *held : 0},
        .goals = {&channel->goal[RX_REMOTE], &channel->gate, &channel->grant}};
    *held = attempt.timeout ? 0 : attempt.holder;
    return rx_channel_control(channel, &control);
}

rx_status rx_state_lock_slowly(rx_peer *peer, size_t word, uint64_t holder)
{
    uint64_t held;
    return rx_state_try_lock(peer, word, (rx_lock_attempt){.holder = holder}, &held);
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
        return add(peer, word, -rx_lock_share(holder));
    rx_control_record control = {.record = {.kind = RX_RECORD_UNLOCK, .offset = holder}};
    rx_status status = end_copies(peer);
    return status ? status : rx_channel_control(rx_channel_of(peer), &control);
}

static rx_status signal_in_batch(rx_peer *peer, size_t word, uint64_t delta)
{
    rx_channel *channel = rx_channel_of(peer);
    rx_control_record control = {
        .record = {.kind = RX_RECORD_SIGNAL, .bytes = (uint32_t)word, .offset = delta}};
    /* Nobody waits for these operations now, so nothing that bypasses the batches may pass them. */
    if (!rx_channel_has_reached(channel, &channel->goal[RX_REMOTE])) {
        control.goals[0] = &channel->gate;
        control.goals[1] = &channel->goal[RX_REMOTE];
    }
    rx_status status = rx_channel_control(channel, &control);
    return status ? status : rx_channel_ship(channel);
}

rx_status rx_state_signal(rx_peer *peer, size_t word, uint64_t delta)
{
    return rx_state_rides(peer) ? rx_message_signal(peer, word, delta) : add(peer, word, delta);
}

rx_status rx_state_signal_behind(rx_peer *peer, size_t word, uint64_t delta)
{
    rx_status status = RX_OK;
    if (rx_state_rides(peer)) {
        /* After bulk data a round trip costs little, and spares the next transfer the gate. */
        if (rx_message_has_bulk(peer))
            status = rx_route_flush(peer, RX_REMOTE);
        return status ? status : signal_in_batch(peer, word, delta);
    }
    if (peer->route == RX_SINGLE_COPY && !peer->win->plan.uses_rdma &&
        !rx_routes[RX_SINGLE_COPY]->is_idle(peer))
        return signal_in_batch(peer, word, delta);
    status = rx_route_flush(peer, RX_REMOTE);
    return status ? status : add(peer, word, delta);
}

rx_status rx_state_depart(rx_peer *peer)
{
    return rx_state_rides(peer) ? rx_message_depart(peer) : RX_OK;
}
