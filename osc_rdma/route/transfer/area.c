#include "route/transfer/area.h"

#include "route/state.h"
#include "window/fault.h"

rx_status rx_area_find(rx_peer *peer, uint64_t address, rx_area *area)
{
    if (!peer->win->memory.attached) {
        area->low = 0;
        area->high = UINT64_MAX;
        area->no_atomics = peer->on_device || peer->member.read_only;
        area->key = peer->data_key;
        return RX_OK;
    }
    rx_region_cache *cache = &rx_link_of(peer)->cache;
    rx_mutex_enter(&cache->mutex);
    const rx_region *region = rx_regions_find(&cache->regions, address);
    if (region) {
        area->no_atomics = region->on_device || region->read_only;
        area->low = region->base;
        area->high = region->base + region->size;
        area->key = memcpy(area->copy, region->key, cache->regions.key_size);
    }
    rx_mutex_leave(&cache->mutex);
    return region ? RX_OK : rx_window_refused(peer->win, peer->rank, RX_ERR_RANGE);
}
