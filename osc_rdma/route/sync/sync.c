#include "route/sync/sync.h"

rx_status rx_sync_lock_slowly(rx_peer *peer, size_t word, uint64_t holder, bool lazy)
{
    uint64_t held;
    return rx_sync_of(peer)->lock(peer, word, (rx_lock_attempt){.holder = holder, .lazy = lazy},
                                  &held);
}

rx_status rx_sync_finish_release_slowly(rx_peer *peer, uint64_t holder)
{
    const rx_sync *sync = rx_sync_of(peer);
    if (holder && !sync->asynchronous)
        return sync->unlock(peer, RX_WORD(lock), holder);
    rx_status status = rx_route_flush(peer, RX_REMOTE);
    return rx_first_error(status, rx_sync_drain_sends(peer));
}
