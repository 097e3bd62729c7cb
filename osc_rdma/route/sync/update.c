#include "route/sync/update.h"

#include "route/sync/sync.h"
#include "route/transfer/transfer.h"

static rx_status await_owner(rx_peer *peer)
{
    rx_status status = RX_OK;
    atomic_thread_fence(memory_order_seq_cst);
    for (rx_waiter waiter = rx_waiter_for(peer->win, peer->rank, RX_FOR_UPDATE_LOCK); !status;) {
        uint64_t serving = peer->state ? peer->state->serving : 0;
        if (!peer->state)
            status = rx_transfer_read(peer, rx_peer_state_at(peer, RX_WORD(serving)), &serving,
                                      sizeof serving);
        if (status || !serving)
            break;
        status = rx_waiter_pause(&waiter);
    }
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
    return peer->exclusive ? RX_OK
                           : rx_sync_of(peer)->notify(peer, RX_WORD(update_lock), -RX_LOCK_WRITER);
}
