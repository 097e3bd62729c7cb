#include "route/sync/direct.h"

#include "route/route.h"
#include "route/transfer/transfer.h"

/* Takes an attempt one step on. `*seen` is what the word is thought to hold. */
typedef rx_status stepper(rx_peer *peer, size_t word, rx_lock_attempt *attempt, uint64_t *seen,
                          rx_lock_step *step);

static rx_status lock_in_steps(stepper *take_step, rx_peer *peer, size_t word,
                               rx_lock_attempt attempt, uint64_t *held)
{
    rx_awaited what = word == RX_WORD(lock)          ? RX_FOR_LOCK
                      : word == RX_WORD(global_lock) ? RX_FOR_GLOBAL_LOCK
                                                     : RX_FOR_UPDATE_LOCK;
    rx_waiter waiter = rx_waiter_for(peer->win, peer->rank, what);
    rx_lock_step step = RX_LOCK_WAIT;
    rx_status status = peer->win->fault.broken;
    /* The first guess is a word that nobody holds, as our own side leaves it. */
    uint64_t seen = attempt.holder & RX_LOCK_SIDE;
    while (!status && step != RX_LOCK_TAKE && step != RX_LOCK_GIVE_UP) {
        status = take_step(peer, word, &attempt, &seen, &step);
        if (!status && step == RX_LOCK_WAIT)
            status = rx_waiter_pause(&waiter);
    }
    *held = !status && step == RX_LOCK_TAKE ? attempt.holder : 0;
    return status;
}

static rx_status flush_and_notify(rx_peer *peer, size_t word, uint64_t delta)
{
    rx_status status = rx_route_flush(peer, RX_REMOTE);
    return status ? status : rx_link_of(peer)->sync->notify(peer, word, delta);
}

static rx_status step_by_cpu(rx_peer *peer, size_t word, rx_lock_attempt *attempt, uint64_t *seen,
                             rx_lock_step *step)
{
    (void)seen;
    *step = rx_lock_try(rx_state_word(peer->state, word), attempt, rx_nanoseconds());
    return RX_OK;
}

rx_status rx_cpu_lock(rx_peer *peer, size_t word, rx_lock_attempt attempt, uint64_t *held)
{
    return lock_in_steps(step_by_cpu, peer, word, attempt, held);
}

/* A lock is released even after a failure, so that nobody waits for it. */
rx_status rx_cpu_unlock(rx_peer *peer, size_t word, uint64_t holder)
{
    rx_status status = rx_route_flush(peer, RX_REMOTE);
    rx_lock_release(rx_state_word(peer->state, word), holder);
    return status;
}

rx_status rx_cpu_notify(rx_peer *peer, size_t word, uint64_t delta)
{
    atomic_fetch_add(rx_state_word(peer->state, word), delta);
    return RX_OK;
}

rx_status rx_cpu_swap(rx_peer *peer, size_t word, uint64_t expected, uint64_t desired,
                      uint64_t *seen)
{
    *seen = expected;
    atomic_compare_exchange_strong(rx_state_word(peer->state, word), seen, desired);
    return RX_OK;
}

const rx_sync rx_cpu_sync = {
    .by_cpu = true,
    .lock = rx_cpu_lock,
    .unlock = rx_cpu_unlock,
    .signal = flush_and_notify,
    .notify = rx_cpu_notify,
    .swap = rx_cpu_swap,
};

static rx_status swap_by_network(rx_peer *peer, size_t word, uint64_t expected, uint64_t desired,
                                 uint64_t *seen)
{
    rx_atomic swap = {.code = RX_CAS, .operand = desired, .expected = expected};
    return rx_transfer_atomic(peer, rx_peer_state_at(peer, word), swap, seen);
}

static rx_status add_by_network(rx_peer *peer, size_t word, uint64_t delta)
{
    rx_transfer_signal(peer, word, delta);
    return RX_OK;
}

/* To read the word, it swaps the value that it expects for the same value. */
static rx_status step_by_network(rx_peer *peer, size_t word, rx_lock_attempt *attempt,
                                 uint64_t *seen, rx_lock_step *step)
{
    uint64_t expected = *seen, desired = *seen;
    *step = rx_lock_next(attempt, expected, rx_nanoseconds(), &desired);
    if (*step == RX_LOCK_GIVE_UP)
        return RX_OK;
    if (*step == RX_LOCK_QUEUE) {
        rx_atomic ticket = {.code = RX_SUM, .operand = RX_LOCK_TICKET};
        rx_status status = rx_transfer_atomic(peer, rx_peer_state_at(peer, word), ticket, seen);
        rx_lock_queued(attempt, *seen);
        *seen += RX_LOCK_TICKET;
        return status;
    }
    rx_status status = swap_by_network(peer, word, expected, desired, seen);
    if (*seen == expected)
        *seen = desired;
    else
        *step = RX_LOCK_SWAP;
    return status;
}

static rx_status lock_by_network(rx_peer *peer, size_t word, rx_lock_attempt attempt,
                                 uint64_t *held)
{
    return lock_in_steps(step_by_network, peer, word, attempt, held);
}

static rx_status unlock_by_network(rx_peer *peer, size_t word, uint64_t holder)
{
    rx_status status = rx_route_flush(peer, RX_REMOTE);
    atomic_thread_fence(memory_order_seq_cst);
    rx_transfer_signal(peer, word, -rx_lock_share(holder));
    return rx_first_error(status, rx_transfers_await_signals(peer));
}

static rx_status drain_network_sends(rx_peer *peer, bool only_notified)
{
    (void)only_notified;
    return rx_transfers_await_signals(peer);
}

const rx_sync rx_network_sync = {
    .lock = lock_by_network,
    .unlock = unlock_by_network,
    .signal = flush_and_notify,
    .notify = add_by_network,
    .drain_sends = drain_network_sends,
    .swap = swap_by_network,
};
