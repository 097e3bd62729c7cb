#include "route/message/lookup.h"

#include "core/wire/packet.h"
#include "route/batch/channel.h"
#include "route/message/origin.h"
#include "route/regions.h"

/* A look-up asks for little after a detach, and for twice as much with each miss. */
enum {
    FIRST_PAGE_BYTES = 1024,
    LAST_PAGE_BYTES = 32 * 1024
};

#define NO_PAGE UINT64_MAX /* as a page's count */

/* Asks for the regions around an address. The request also subscribes us to the peer's next
 * detach. */
static rx_status ask(rx_peer *peer, uint64_t address, rx_attempt *attempt)
{
    rx_channel *channel = rx_channel_of(peer);
    rx_region_cache *cache = &rx_link_of(peer)->cache;
    uint64_t bytes = rx_min(rx_max(2 * (uint64_t)cache->page_bytes, FIRST_PAGE_BYTES),
                            rx_min(LAST_PAGE_BYTES, channel->capacity - sizeof(rx_record)));
    rx_region_page *page = (rx_region_page *)rx_packet_for(bytes);
    if (!page)
        return RX_ERR_MEMORY;
    page->count = NO_PAGE;
    rx_control_record control = {
        .record = {.kind = RX_RECORD_REGIONS, .bytes = (uint32_t)bytes, .offset = address},
        .result = {.address = rx_address(page), .bytes = bytes},
        .goals = {&cache->page_goal},
        .attempt = attempt};
    rx_status status = rx_channel_control(channel, &control);
    if (status) {
        rx_packet_free(page);
        return status;
    }
    if (attempt)
        attempt->page = ++cache->pages;
    else
        cache->pages++;
    cache->page = page;
    cache->page_address = address;
    cache->page_bytes = (uint32_t)bytes;
    return RX_OK;
}

/* Enters the page that has been asked for. Sets `*answered` unless the peer has sent none, as it
 * does if another record of the batch is refused. After a failure the page lasts as long as the
 * peer. */
static rx_status take_page(rx_peer *peer, const rx_op *op, bool *answered)
{
    rx_region_cache *cache = &rx_link_of(peer)->cache;
    rx_status status = rx_message_reach_for(peer, &cache->page_goal, op);
    if (status)
        return status;
    rx_region_page *page = cache->page;
    cache->page = NULL;
    *answered = page->count != NO_PAGE;
    if (*answered && page->count > (cache->page_bytes - sizeof *page) / sizeof *page->entries)
        status = RX_ERR_MALFORMED;
    rx_mutex_enter(&cache->mutex);
    for (uint64_t i = 0; !status && *answered && i < page->count; i++)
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

/* `*answered` says whether the cache has all that the peer had at its `page_address`. */
static rx_status look_up_block(rx_peer *peer, const rx_op *op, rx_range block, bool *answered,
                               bool *covered)
{
    rx_region_cache *cache = &rx_link_of(peer)->cache;
    rx_status status = RX_OK;
    while (!status && (block.low = first_unknown(cache, block.low, block.high)) < block.high) {
        if (*answered && cache->page_address == block.low) {
            *covered = false;
            break;
        }
        status = ask(peer, block.low, op->attempt);
        if (!status)
            status = take_page(peer, op, answered);
    }
    return status;
}

static void forget_if_stale(rx_peer *peer)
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
}

/* An attempt that had stopped to wait for its page goes on with what the cache has then, so that a
 * peer which keeps detaching cannot starve it. A page that another operation asked for does not
 * count, since it may be older than this one's call. */
rx_status rx_message_look_up(rx_peer *peer, const rx_op *op, bool *covered)
{
    bool answered = false;
    rx_status status = rx_link_of(peer)->cache.page ? take_page(peer, op, &answered) : RX_OK;
    if (status)
        return status;
    answered = answered && op->attempt && op->attempt->page == rx_link_of(peer)->cache.pages;
    if (!answered)
        forget_if_stale(peer);

    rx_cursor cursor;
    rx_cursor_open(&cursor, op->target);
    *covered = true;
    for (uint64_t left = op->bytes; !status && *covered && left;) {
        rx_vector vector = rx_cursor_take(&cursor, left);
        left -= vector.block * vector.count;
        for (; !status && *covered && vector.count; vector.count--) {
            rx_range block = {vector.start, vector.start + vector.block};
            status = look_up_block(peer, op, block, &answered, covered);
            vector.start += (uint64_t)vector.stride;
        }
    }
    return status;
}
