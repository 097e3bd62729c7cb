#include "route/sync/sync.h"

#include "route/transfer/transfer.h"

rx_status rx_sync_lock_slowly(rx_peer *peer, size_t word, uint64_t holder)
{
    uint64_t held;
    return rx_sync_of(peer)->lock(peer, word, (rx_lock_attempt){.holder = holder}, &held);
}

rx_status rx_sync_finish_release_slowly(rx_peer *peer, uint64_t holder)
{
    const rx_sync *sync = rx_sync_of(peer);
    if (holder && !sync->asynchronous)
        return sync->unlock(peer, RX_WORD(lock), holder);
    rx_status status = rx_route_flush(peer, RX_REMOTE);
    return rx_first_error(status, rx_sync_depart(peer));
}

void rx_sync_finish_signals(rx_window *win)
{
    if (rx_routing_of(win)->pool)
        rx_transfers_drain(win);
}
