#include "route/view.h"

#include <stdlib.h>

#include "core/packet.h"
#include "route/channel.h"
#include "route/journal.h"
#include "route/message.h"
#include "route/state.h"
#include "window/dynamic.h"
#include "window/fault.h"

/* A look-up asks for little after a detach, and for twice as much with each miss. */
enum {
    FIRST_PAGE_BYTES = 1024,
    LAST_PAGE_BYTES = 32 * 1024
};

/* Entering a region costs about what attaching it did, so a reader that entered all could fall ever
 * further behind. Of more than FEW_ENTRIES it enters only what the operation needs, until that has
 * made it read the journal again so often that entering all would have been cheaper. */
enum {
    FEW_ENTRIES = 1024,
    REREADS = 32
};

/* The holder may be a task that has yielded, and then needs progress to go on. */
static void claim(rx_view *view)
{
    for (unsigned turns = 0; atomic_exchange(&view->claimed, true);)
        rx_pause(&turns);
}

/* Under the mutex. Regions in the way are stale, and the notice of their detach is on its way. */
static rx_status learn(rx_peer *peer, rx_journal_entry entry, const void *handle)
{
    rx_regions *regions = &peer->view.regions;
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
    if (handle)
        memcpy(region->handle, handle, regions->handle_size);
    return RX_OK;
}

static rx_status subscribe(rx_peer *peer)
{
    const rx_window *win = peer->win;
    if (peer->state)
        return RX_OK;
    uint64_t bit = rx_set_bit(win->rank), seen = 0, expected;
    rx_status status;
    do {
        expected = seen;
        status = rx_state_swap(peer, rx_watch_word(win->size, win->rank), expected, expected | bit,
                               &seen);
    } while (!status && seen != expected && !(seen & bit));
    return status;
}

/* Under the mutex. With `op`, regions that it cannot touch are left out. */
static rx_status replay(rx_peer *peer, const rx_journal_range *range, const rx_op *op)
{
    rx_view *view = &peer->view;
    if (rx_stamp_edition(range->stamp) != rx_stamp_edition(view->stamp))
        rx_regions_clear(&view->regions);
    view->is_partial = op || (view->is_partial && range->first);
    view->stamp = range->stamp;
    rx_status status = RX_OK;
    for (uint32_t i = 0; !status && i < range->count; i++) {
        const unsigned char *place = range->entries + i * rx_journal_entry_size(peer->win);
        rx_journal_entry entry;
        memcpy(&entry, place, sizeof entry);
        if (!op || !entry.size || (entry.base < op->high && entry.base + entry.size > op->low))
            status = learn(peer, entry, place + sizeof entry);
    }
    return status;
}

/* Up to the journal's end as it was when we looked, which the owner may have left behind since. */
static rx_status read_on(rx_peer *peer, uint64_t since, bool all, const rx_op *op, bool *covered)
{
    rx_view *view = &peer->view;
    uint64_t detaches = peer->win->state->detaches;
    rx_journal_range range;
    rx_status status = subscribe(peer);
    if (status || (status = rx_journal_read(peer, since, &range)))
        return status;
    rx_mutex_enter(&view->mutex);
    status = replay(peer, &range, all || range.count <= FEW_ENTRIES ? NULL : op);
    view->detaches = detaches;
    *covered = rx_regions_cover_op(&view->regions, op);
    rx_mutex_leave(&view->mutex);
    free(range.entries);
    return status;
}

static rx_status follow_journal(rx_peer *peer, const rx_op *op, bool *covered)
{
    rx_view *view = &peer->view;
    rx_status status = read_on(peer, view->stamp, false, op, covered);
    if (status || *covered || !view->is_partial)
        return status;
    return read_on(peer, 0, ++view->rereads % REREADS == 0, op, covered);
}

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
    rx_view *view = &peer->view;
    view->page_bytes =
        (uint32_t)rx_min(rx_max(2 * view->page_bytes, FIRST_PAGE_BYTES), LAST_PAGE_BYTES);
    size_t bytes = rx_min(view->page_bytes, rx_channel_of(peer)->capacity - sizeof(rx_record));
    rx_region_page *page = (rx_region_page *)rx_packet_for(bytes);
    rx_status status = page ? ask_for_regions(peer, address, page, bytes) : RX_ERR_MEMORY;
    rx_mutex_enter(&view->mutex);
    for (uint64_t i = 0; !status && i < page->count; i++)
        status = learn(peer, page->entries[i], NULL);
    rx_mutex_leave(&view->mutex);
    rx_packet_free(page);
    return status;
}

/* The first address from `low` on that no known region holds, or at least `high`. */
static uint64_t first_unknown(rx_view *view, uint64_t low, uint64_t high)
{
    rx_mutex_enter(&view->mutex);
    for (const rx_region *region; low < high && (region = rx_regions_find(&view->regions, low));)
        low = region->base + region->size;
    rx_mutex_leave(&view->mutex);
    return low;
}

static rx_status look_up_block(rx_peer *peer, uint64_t low, uint64_t high, bool *covered)
{
    rx_status status = RX_OK;
    while (!status && *covered && (low = first_unknown(&peer->view, low, high)) < high) {
        status = look_up(peer, low);
        *covered = first_unknown(&peer->view, low, high) > low;
    }
    return status;
}

static rx_status look_up_op(rx_peer *peer, const rx_op *op, bool *covered)
{
    rx_view *view = &peer->view;
    rx_mutex_enter(&view->mutex);
    if (!rx_view_is_fresh(peer)) {
        view->stamp = peer->state ? peer->state->journal.stamp : 0;
        view->detaches = peer->win->state->detaches;
        view->page_bytes = 0;
        rx_regions_clear(&view->regions);
    }
    rx_mutex_leave(&view->mutex);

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

bool rx_view_holds(rx_peer *peer, const rx_op *op)
{
    rx_mutex_enter(&peer->view.mutex);
    bool known = rx_view_is_fresh(peer) && rx_regions_cover_op(&peer->view.regions, op);
    rx_mutex_leave(&peer->view.mutex);
    return known;
}

rx_status rx_view_check_slowly(rx_peer *peer, const rx_op *op)
{
    bool covered = rx_view_holds(peer, op);
    if (covered)
        return RX_OK;
    claim(&peer->view);
    rx_status status =
        (peer->route == RX_MESSAGE ? look_up_op : follow_journal)(peer, op, &covered);
    peer->view.claimed = false;
    if (status)
        return rx_window_break(peer->win, peer->rank, status);
    return covered ? RX_OK : RX_ERR_RANGE;
}

/* An RDMA subscriber must know before the registration goes. One by message need not be waited
 * for, since we check its accesses ourselves. */
static rx_status notify(rx_window *win, int rank)
{
    const size_t word = offsetof(rx_state, detaches);
    rx_peer *peer = rx_route_peer(win, rank);
    if (!peer)
        return RX_ERR_MEMORY;
    if (rx_state_rides(peer))
        return rx_state_signal(peer, word, 1);
    uint64_t seen = 0, expected;
    rx_status status;
    do {
        expected = seen;
        status = rx_state_swap(peer, word, expected, expected + 1, &seen);
    } while (!status && seen != expected);
    return status;
}

rx_status rx_view_announce(rx_window *win)
{
    rx_peer *self = rx_route_peer(win, win->rank);
    if (!self)
        return RX_ERR_MEMORY;
    rx_status status = RX_OK;
    /* Or a second thread would find no subscribers left, and go on before they have been told. */
    claim(&self->view);
    for (int first = 0; !status && first < win->size; first += 64) {
        size_t word = rx_watch_word(win->size, first);
        uint64_t set = 0, seen = *rx_state_word(win->state, word);
        while (!status && seen != set) {
            set = seen;
            status = rx_state_swap(self, word, set, 0, &seen);
        }
        for (; !status && set; set &= set - 1)
            status = notify(win, first + __builtin_ctzl(set));
    }
    self->view.claimed = false;
    return status;
}
