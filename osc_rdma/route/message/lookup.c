#include "route/message/lookup.h"

#include "core/packet.h"
#include "route/batch/channel.h"
#include "route/message/origin.h"
#include "route/regions.h"

/* A look-up asks for little after a detach, and for twice as much with each miss. */
enum {
    FIRST_PAGE_BYTES = 1024,
    LAST_PAGE_BYTES = 32 * 1024
};

/* The request subscribes us. If another record of its batch is refused, no page comes back. */
static rx_status ask_for_regions(rx_peer *peer, uint64_t address, rx_region_page *page,
                                 size_t bytes)
{
    rx_channel *channel = rx_channel_of(peer);
    rx_control_record control = {
        .record = {.kind = RX_RECORD_REGIONS, .bytes = (uint32_t)bytes, .offset = address},
        .result = {.address = rx_address(page), .bytes = bytes},
    };
    rx_status status = RX_OK;
    for (page->count = UINT64_MAX; !status && page->count == UINT64_MAX;) {
        status = rx_channel_control(channel, &control);
        status = status ? status : rx_message_reach(peer, &channel->goal[RX_LOCAL]);
    }
    if (status)
        rx_channel_abandon(channel, status);
    else if (page->count > (bytes - sizeof *page) / sizeof *page->entries)
        status = RX_ERR_MALFORMED;
    return status;
}

static rx_status look_up(rx_peer *peer, uint64_t address)
{
    rx_region_cache *cache = &rx_link_of(peer)->cache;
    cache->page_bytes =
        (uint32_t)rx_min(rx_max(2 * cache->page_bytes, FIRST_PAGE_BYTES), LAST_PAGE_BYTES);
    size_t bytes = rx_min(cache->page_bytes, rx_channel_of(peer)->capacity - sizeof(rx_record));
    rx_region_page *page = (rx_region_page *)rx_packet_for(bytes);
    rx_status status = page ? ask_for_regions(peer, address, page, bytes) : RX_ERR_MEMORY;
    rx_mutex_enter(&cache->mutex);
    for (uint64_t i = 0; !status && i < page->count; i++)
        status = rx_region_cache_learn(peer, page->entries[i], NULL);
    rx_mutex_leave(&cache->mutex);
    rx_packet_free(page);
    return status;
}

/* The first address from `low` on that no known region holds, or at least `high`. */
static uint64_t first_unknown(rx_region_cache *cache, uint64_t low, uint64_t high)
{
    rx_mutex_enter(&cache->mutex);
    for (const rx_region *region; low < high && (region = rx_regions_find(&cache->regions, low));)
        low = region->base + region->size;
    rx_mutex_leave(&cache->mutex);
    return low;
}

static rx_status look_up_block(rx_peer *peer, uint64_t low, uint64_t high, bool *covered)
{
    rx_status status = RX_OK;
    while (!status && *covered &&
           (low = first_unknown(&rx_link_of(peer)->cache, low, high)) < high) {
        status = look_up(peer, low);
        *covered = first_unknown(&rx_link_of(peer)->cache, low, high) > low;
    }
    return status;
}

rx_status rx_message_look_up(rx_peer *peer, const rx_op *op, bool *covered)
{
    rx_region_cache *cache = &rx_link_of(peer)->cache;
    rx_mutex_enter(&cache->mutex);
    if (!rx_region_cache_is_fresh(peer)) {
        cache->stamp = peer->state ? peer->state->journal.stamp : 0;
        cache->detaches = peer->win->memory.state->detaches;
        cache->page_bytes = 0;
        rx_regions_clear(&cache->regions);
    }
    rx_mutex_leave(&cache->mutex);

    rx_cursor cursor;
    rx_cursor_open(&cursor, op->target);
    rx_status status = RX_OK;
    *covered = true;
    for (uint64_t left = op->bytes; !status && *covered && left;) {
        rx_vector vector = rx_cursor_take(&cursor, left);
        left -= vector.block * vector.count;
        for (; !status && vector.count; vector.count--, vector.start += (uint64_t)vector.stride)
            status = look_up_block(peer, vector.start, vector.start + vector.block, covered);
    }
    return status;
}
