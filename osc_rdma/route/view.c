#include "route/view.h"

#include "core/packet.h"
#include "route/channel.h"
#include "route/cross.h"
#include "route/message.h"
#include "route/state.h"
#include "route/transfer.h"
#include "window/dynamic.h"
#include "window/fault.h"

/* The first page that we ask for is small, since most readings find little that is new. */
enum {
    FIRST_PAGE_BYTES = 1024,
    PAGE_BYTES = 32 * 1024
};

static rx_status fetch_by_message(rx_peer *peer, void *page, size_t capacity)
{
    rx_channel *channel = rx_channel_of(peer);
    capacity = rx_min(capacity, channel->capacity - sizeof(rx_record));
    rx_control_record control = {
        .record = {.kind = RX_RECORD_JOURNAL,
                   .bytes = (uint32_t)capacity,
                   .offset = peer->view.stamp},
        .result = {.address = rx_address(page), .bytes = capacity},
    };
    /* If another record of the batch is refused, the page stays as it is: odd, so we ask again. */
    *(rx_journal_page *)page = (rx_journal_page){rx_stamp(1, 0), 0, 0};
    rx_status status = rx_channel_control(channel, &control);
    return status ? status : rx_message_reach(peer, &channel->goal[RX_LOCAL]);
}

static rx_status read_by_btl(rx_peer *peer, rx_remote remote, void *data, uint64_t bytes)
{
    const rx_rail *rail = peer->win->plan.rail;
    uint64_t limit = rx_min(rail->get_limit, RX_LARGE_BOUNCE), start = remote.address;
    rx_traffic traffic = {0};
    for (uint64_t done = 0; done < bytes;) {
        remote.address = rx_round_down(start + done, rail->get_unit);
        uint64_t lead = start + done - remote.address, part = rx_min(bytes - done, limit - lead);
        uint64_t length = rx_round_up(lead + part, rail->get_unit);
        rx_transfer *transfer = rx_transfer_take(peer, length);
        transfer->traffic = &traffic;
        transfer->to = (rx_strip){rx_address(data) + done, 0, part, 1};
        transfer->from = (rx_strip){rx_address(transfer->bounce) + lead, 0, part, 1};
        rx_transfer_move(transfer, false, remote, length);
        done += part;
    }
    rx_tally(&peer->round_trips[RX_RDMA], 1);
    for (rx_waiter waiter = rx_transfer_waiter(peer); traffic.unfinished[RX_REMOTE];)
        rx_transfer_pause(&waiter);
    return peer->win->fault.broken;
}

/* Reads part of the journal's head, starting at the byte `offset`. */
static rx_status read_head(rx_peer *peer, rx_journal_head *head, size_t offset, size_t bytes)
{
    void *place = (char *)head + offset;
    if (peer->state) {
        atomic_thread_fence(memory_order_seq_cst);
        memcpy(place, (char *)&peer->state->journal + offset, bytes);
        atomic_thread_fence(memory_order_seq_cst);
        return RX_OK;
    }
    const rx_state_link *link = &peer->state_link;
    uint64_t address = link->state_address + offsetof(rx_state, journal) + offset;
    return read_by_btl(peer, (rx_remote){link->state_endpoint, address, link->state_handle}, place,
                       bytes);
}

/* Sets `*same` to whether the edition is still that of `stamp`, and is a finished one. */
static rx_status check_edition(rx_peer *peer, uint64_t stamp, bool *same)
{
    rx_journal_head head = {0};
    rx_status status = read_head(peer, &head, 0, sizeof head.stamp);
    *same = !status && rx_stamp_edition(stamp) % 2 == 0 &&
            rx_stamp_edition(head.stamp) == rx_stamp_edition(stamp);
    return status;
}

/* The place of the journal is checked before it is used, since a torn handle can be fatal. */
static rx_status read_entries(rx_peer *peer, rx_journal_page *page, bool *sound)
{
    const rx_window *win = peer->win;
    rx_journal_head head = {0};
    rx_status status =
        read_head(peer, &head, sizeof head.stamp, sizeof head.address + rx_window_handle_size(win));
    if (!status)
        status = check_edition(peer, page->stamp, sound);
    if (status || !*sound)
        return status;
    uint64_t address = head.address + page->first * rx_journal_entry_size(win);
    uint64_t bytes = page->count * rx_journal_entry_size(win);
    if (peer->route == RX_RDMA)
        status =
            read_by_btl(peer, (rx_remote){peer->data_endpoint, address, (rx_handle *)head.handle},
                        page + 1, bytes);
    else
        status = rx_cross_copy(win->members[peer->rank].pid, false, rx_address(page + 1), address,
                               bytes);
    return status ? status : check_edition(peer, page->stamp, sound);
}

static rx_status fetch_directly(rx_peer *peer, rx_journal_page *page, size_t capacity)
{
    rx_journal_head head = {0};
    rx_status status = read_head(peer, &head, 0, sizeof head.stamp);
    if (status)
        return status;
    *page = rx_journal_page_for(peer->win, head.stamp, peer->view.stamp, capacity);
    bool sound = true;
    if (page->count)
        status = read_entries(peer, page, &sound);
    if (!sound)
        page->stamp = rx_stamp(1, 0);
    return status;
}

static rx_status fetch(rx_peer *peer, rx_journal_page *page, size_t capacity)
{
    if (peer->rank == peer->win->rank) {
        rx_dynamic_read(peer->win, peer->view.stamp, page, capacity);
        return RX_OK;
    }
    if (peer->route == RX_MESSAGE)
        return fetch_by_message(peer, page, capacity);
    return fetch_directly(peer, page, capacity);
}

static rx_status replay(rx_peer *peer, const rx_journal_page *page, size_t capacity)
{
    rx_view *view = &peer->view;
    size_t entry_size = rx_journal_entry_size(peer->win);
    if (page->count > (capacity - sizeof *page) / entry_size)
        return RX_ERR_MALFORMED;
    if (page->first == 0)
        rx_regions_clear(&view->regions);
    const unsigned char *place = (const unsigned char *)(page + 1);
    for (uint32_t i = 0; i < page->count; i++, place += entry_size) {
        rx_journal_entry entry;
        memcpy(&entry, place, sizeof entry);
        if (!entry.size) {
            rx_regions_remove(&view->regions, entry.base);
            continue;
        }
        rx_region *region;
        rx_status status = rx_regions_insert(&view->regions, entry.base, entry.size, &region);
        if (status)
            return status == RX_ERR_MEMORY ? status : RX_ERR_MALFORMED;
        region->on_device = entry.on_device;
        if (entry.on_device)
            peer->on_device = true;
        memcpy(region->handle, place + sizeof entry, view->regions.handle_size);
    }
    view->stamp = rx_stamp(rx_stamp_edition(page->stamp), page->first + page->count);
    return RX_OK;
}

/* A request by message subscribes by itself. */
static rx_status subscribe(rx_peer *peer)
{
    const rx_window *win = peer->win;
    if (peer->state || rx_state_rides(peer))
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

static rx_status refresh(rx_peer *peer)
{
    rx_journal_page *page = (rx_journal_page *)rx_packet_new();
    peer->view.detaches = peer->win->state->detaches;
    rx_status status = page ? subscribe(peer) : RX_ERR_MEMORY;
    rx_waiter waiter = rx_waiter_for(peer->win, peer->rank, RX_FOR_REGIONS);
    for (size_t capacity = FIRST_PAGE_BYTES; !status; capacity = PAGE_BYTES) {
        status = fetch(peer, page, capacity);
        if (status)
            break;
        if (rx_stamp_edition(page->stamp) % 2) {
            status = rx_waiter_pause(&waiter);
            continue;
        }
        status = replay(peer, page, capacity);
        if (peer->view.stamp == page->stamp)
            break;
    }
    rx_packet_free(page);
    return status ? rx_window_break(peer->win, peer->rank, status) : RX_OK;
}

rx_status rx_view_check_slowly(rx_peer *peer, const rx_op *op)
{
    rx_view *view = &peer->view;
    rx_status status = RX_OK;
    rx_lock(&view->mutex);
    if (!rx_view_is_fresh(peer) || !rx_regions_cover_op(&view->regions, op)) {
        status = refresh(peer);
        if (!status && !rx_regions_cover_op(&view->regions, op))
            status = RX_ERR_RANGE;
    }
    rx_unlock(&view->mutex);
    return status;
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
    rx_lock(&self->view.mutex);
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
    rx_unlock(&self->view.mutex);
    return status;
}
