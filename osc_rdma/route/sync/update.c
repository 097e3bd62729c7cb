#include "route/sync/update.h"

#include "route/sync/sync.h"
#include "route/transfer/transfer.h"

/* Whether the owner is applying no accumulate, and can see that we hold the lock. */
static rx_status look_at_owner(rx_peer *peer, bool *is_out)
{
    _Static_assert(RX_WORD(serving) == RX_WORD(update_lock) + sizeof(rx_word),
                   "one get reads both");
    uint64_t words[2] = {0};
    if (peer->state) {
        words[0] = peer->state->update_lock;
        words[1] = peer->state->serving;
    }
    rx_status status = peer->state
                           ? RX_OK
                           : rx_transfer_read(peer, rx_peer_state_at(peer, RX_WORD(update_lock)),
                                              words, sizeof words);
    *is_out = words[0] & RX_LOCK_WRITER && !words[1];
    return status;
}

static rx_status await_owner(rx_peer *peer)
{
    bool is_out;
    rx_status status;
    rx_waiter waiter = rx_waiter_for(peer->win, peer->rank, RX_FOR_UPDATE_LOCK);
    atomic_thread_fence(memory_order_seq_cst);
    while (!(status = look_at_owner(peer, &is_out)) && !is_out &&
           !(status = rx_waiter_pause(&waiter)))
        continue;
    return status;
}

rx_status rx_update_lock(rx_peer *peer)
{
    RX_ASSERT(!rx_sync_of(peer)->asynchronous);
    if (peer->exclusive)
        return RX_OK;
    rx_status status = rx_sync_lock(peer, RX_WORD(update_lock), RX_LOCK_WRITER);
    if (status || !rx_routing_of(peer->win)->makes_offers)
        return status;
    status = await_owner(peer);
    if (status)
        rx_update_unlock(peer);
    return status;
}

rx_status rx_update_unlock(rx_peer *peer)
{
    atomic_thread_fence(memory_order_seq_cst);
    if (peer->exclusive)
        return RX_OK;
    rx_status status = rx_sync_of(peer)->notify(peer, RX_WORD(update_lock), -RX_LOCK_WRITER);
    return rx_first_error(status, rx_sync_drain_sends(peer));
}
