#include "route/transfer/area.h"

#include "route/regions.h"
#include "window/fault.h"

rx_status rx_area_find(rx_peer *peer, uint64_t address, bool may_wait, rx_area *area)
{
    if (!peer->win->memory.attached) {
        area->low = 0;
        area->high = UINT64_MAX;
        area->no_atomics = peer->on_device || peer->member.read_only;
        area->key = peer->data_key;
        return RX_OK;
    }
    rx_region region;
    rx_status status = rx_regions_copy(peer, address, may_wait, &region, area->copy);
    if (status)
        return status == RX_ERR_RANGE ? rx_window_refused(peer->win, peer->rank, status) : status;
    area->no_atomics = region.on_device || region.read_only;
    area->low = region.base;
    area->high = region.base + region.size;
    area->key = area->copy;
    return RX_OK;
}
