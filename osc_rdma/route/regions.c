#include "route/regions.h"

#include "route/sync/sync.h"
#include "route/transfer/transfer.h"
#include "window/fault.h"

static void acquire_cache(rx_region_cache *cache)
{
    for (unsigned turns = 0; atomic_exchange(&cache->reserved, true);)
        rx_pause(&turns);
}

/* Cached regions that overlap the new one are stale: the peer has detached them, and the news is on
 * its way. */
rx_status rx_region_cache_learn(rx_peer *peer, rx_journal_entry entry, const void *key)
{
    rx_regions *regions = &rx_link_of(peer)->cache.regions;
    RX_ASSERT(rx_mutex_is_held(&rx_link_of(peer)->cache.mutex) && rx_link_of(peer)->cache.reserved);
    if (!entry.size) {
        rx_regions_remove(regions, entry.base);
        return RX_OK;
    }
    rx_region *region;
    while ((region = rx_regions_next(regions, entry.base)) &&
           region->base < entry.base + entry.size)
        rx_regions_remove(regions, region->base);
    rx_status status = rx_regions_insert(regions, entry.base, entry.size, &region);
    if (status)
        return status == RX_ERR_MEMORY ? status : RX_ERR_MALFORMED;
    region->on_device = entry.on_device;
    region->read_only = entry.read_only;
    if (entry.on_device)
        peer->on_device = true;
    if (key)
        memcpy(region->key, key, regions->key_size);
    return RX_OK;
}

static bool is_known(rx_peer *peer, const rx_op *op)
{
    rx_mutex_enter(&rx_link_of(peer)->cache.mutex);
    bool known =
        rx_region_cache_is_fresh(peer) && rx_regions_cover_op(&rx_link_of(peer)->cache.regions, op);
    rx_mutex_leave(&rx_link_of(peer)->cache.mutex);
    return known;
}

/* Only while this thread has reserved the cache. */
static rx_status fetch(rx_peer *peer, const rx_op *op)
{
    bool covered = false;
    rx_status status = rx_link_of(peer)->route->find_regions(peer, op, &covered);
    if (status)
        return rx_is_postponed(status) ? status : rx_window_break(peer->win, peer->rank, status);
    return covered ? RX_OK : RX_ERR_RANGE;
}

rx_status rx_regions_check_slowly(rx_peer *peer, const rx_op *op)
{
    if (is_known(peer, op))
        return RX_OK;
    if (!op->attempt)
        acquire_cache(&rx_link_of(peer)->cache);
    else if (atomic_exchange(&rx_link_of(peer)->cache.reserved, true))
        return RX_LATER;
    rx_status status = fetch(peer, op);
    rx_link_of(peer)->cache.reserved = false;
    return status;
}

static bool copy_if_known(rx_region_cache *cache, uint64_t address, rx_region *copy, void *key)
{
    rx_mutex_enter(&cache->mutex);
    const rx_region *region = rx_regions_find(&cache->regions, address);
    if (region) {
        *copy = *region;
        memcpy(key, region->key, cache->regions.key_size);
    }
    rx_mutex_leave(&cache->mutex);
    return region;
}

/* Reserving the cache keeps other operations from pushing the region out again before it is
 * copied. */
rx_status rx_regions_copy(rx_peer *peer, uint64_t address, bool may_wait, rx_region *copy,
                          void *key)
{
    rx_region_cache *cache = &rx_link_of(peer)->cache;
    if (RX_LIKELY(copy_if_known(cache, address, copy, key)))
        return RX_OK;
    if (!may_wait)
        return RX_MUST_WAIT;
    const rx_op byte = {.target.address = address, .bytes = 1, .low = address, .high = address + 1};
    acquire_cache(cache);
    rx_status status = fetch(peer, &byte);
    if (!status && !copy_if_known(cache, address, copy, key))
        status = RX_ERR_RANGE;
    cache->reserved = false;
    return status;
}

/* Tells a subscriber of a detach. One that uses RDMA must know before the registration goes. One
 * that uses messages need not be waited for, since we check its accesses ourselves. */
static rx_status notify(rx_window *win, int rank)
{
    const size_t word = RX_WORD(detaches);
    rx_peer *peer = rx_peer_at(win, rank);
    if (!peer)
        return RX_ERR_MEMORY;
    if (rx_sync_of(peer)->asynchronous)
        return rx_sync_of(peer)->notify(peer, word, 1);
    uint64_t seen = 0, expected;
    rx_status status;
    do {
        expected = seen;
        status = rx_sync_of(peer)->swap(peer, word, expected, expected + 1, &seen);
    } while (!status && seen != expected);
    return status;
}

/* For a network with no atomics. Any value will do that the subscriber's word has never had. */
static rx_status notify_by_put(rx_window *win, int rank)
{
    static rx_word serial;
    rx_peer *peer = rx_peer_at(win, rank);
    if (!peer)
        return RX_ERR_MEMORY;
    uint64_t value = rx_count(&serial, 1) * (uint64_t)win->size + (uint64_t)win->rank;
    return rx_transfer_write(peer, rx_peer_state_at(peer, RX_WORD(detaches)), &value, sizeof value);
}

/* Tells all far ranks that share one flag or peer slot. */
static rx_status notify_sharers(rx_window *win, int first, int period,
                                rx_status (*tell)(rx_window *win, int rank))
{
    rx_status status = RX_OK;
    for (int64_t rank = first; !status && rank < win->size; rank += period)
        status = rx_window_is_near(win, (int)rank) ? RX_OK : tell(win, (int)rank);
    return status;
}

static rx_status notify_flagged(rx_window *win)
{
    rx_status status = RX_OK;
    for (int flag = 0; !status && flag < win->size && flag < RX_WATCH_FLAGS; flag++) {
        _Atomic uint8_t *set = &win->memory.state->watch_flags[flag];
        if (!*set)
            continue;
        *set = 0;
        status = notify_sharers(win, flag, RX_WATCH_FLAGS, notify_by_put);
    }
    return status;
}

rx_status rx_regions_announce_detach(rx_window *win)
{
    rx_peer *self = rx_peer_at(win, win->rank);
    if (!self)
        return RX_ERR_MEMORY;
    rx_status status = RX_OK;
    /* One thread at a time, or a second would find no subscribers left, and go on before they have
     * been told. */
    acquire_cache(&rx_link_of(self)->cache);
    for (int first = 0; !status && first < win->peer_slots; first += 64) {
        size_t word = rx_watch_word(win->peer_slots, first);
        uint64_t set = 0, seen = *rx_state_word(win->memory.state, word);
        while (!status && seen != set) {
            set = seen;
            status = rx_sync_of(self)->swap(self, word, set, 0, &seen);
        }
        for (; !status && set; set &= set - 1)
            status = notify_sharers(win, first + __builtin_ctzl(set), win->peer_slots, notify);
    }
    if (!status && win->memory.rma)
        status = notify_flagged(win);
    rx_link_of(self)->cache.reserved = false;
    return status;
}
