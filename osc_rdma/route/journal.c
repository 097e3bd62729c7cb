#include "route/journal.h"

#include <stdlib.h>

#include "route/cross.h"
#include "route/state.h"
#include "route/transfer.h"
#include "window/dynamic.h"

enum {
    TRIES_BEFORE_COMPLAINT = 2
};

static rx_status read_by_btl(rx_peer *peer, rx_remote remote, void *data, uint64_t bytes)
{
    const rx_rail *rail = peer->win->plan.rail;
    uint64_t limit = rx_min(rail->get_limit, RX_LARGE_BOUNCE), start = remote.address;
    rx_traffic traffic = {0};
    for (uint64_t done = 0; done < bytes;) {
        remote.address = rx_round_down(start + done, rail->get_unit);
        uint64_t lead = start + done - remote.address, range = rx_min(bytes - done, limit - lead);
        uint64_t length = rx_round_up(lead + range, rail->get_unit);
        rx_transfer *transfer = rx_transfer_take(peer, length);
        transfer->traffic = &traffic;
        transfer->to = (rx_vector){rx_address(data) + done, 0, range, 1};
        transfer->from = (rx_vector){rx_address(transfer->bounce) + lead, 0, range, 1};
        rx_transfer_move(transfer, false, remote, length);
        done += range;
    }
    rx_tally(&peer->round_trips[RX_RDMA], 1);
    rx_transfers_await(peer, &traffic.unfinished[RX_REMOTE]);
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

static rx_status copy_entries(rx_peer *peer, rx_journal_head *head, rx_journal_range *range)
{
    const rx_window *win = peer->win;
    uint64_t address = head->address + range->first * rx_journal_entry_size(win);
    uint64_t bytes = range->count * rx_journal_entry_size(win);
    range->entries = malloc(bytes);
    if (!range->entries)
        return RX_ERR_MEMORY;
    if (peer->rank == win->rank) {
        rx_dynamic_copy(peer->win, range->entries, address, bytes);
        return RX_OK;
    }
    if (peer->route == RX_RDMA)
        return read_by_btl(peer,
                           (rx_remote){peer->data_endpoint, address, (rx_handle *)head->handle},
                           range->entries, bytes);
    return rx_cross_copy(win->members[peer->rank].pid, false, rx_address(range->entries), address,
                         bytes);
}

/* The place of the journal is checked before it is used, since a torn handle can be fatal. */
static rx_status try_to_read(rx_peer *peer, uint64_t since, rx_journal_range *range, bool *sound)
{
    rx_journal_head head = {0};
    rx_status status = read_head(peer, &head, 0, sizeof head.stamp);
    *range = (rx_journal_range){.stamp = head.stamp};
    if (rx_stamp_edition(since) == rx_stamp_edition(range->stamp))
        range->first = (uint32_t)rx_min(rx_stamp_length(since), rx_stamp_length(range->stamp));
    range->count = rx_stamp_length(range->stamp) - range->first;
    *sound = rx_stamp_edition(range->stamp) % 2 == 0;
    if (status || !*sound || !range->count)
        return status;
    status = read_head(peer, &head, sizeof head.stamp,
                       sizeof head.address + rx_window_handle_size(peer->win));
    if (!status)
        status = check_edition(peer, range->stamp, sound);
    if (!status && *sound)
        status = copy_entries(peer, &head, range);
    return status || !*sound ? status : check_edition(peer, range->stamp, sound);
}

rx_status rx_journal_read(rx_peer *peer, uint64_t since, rx_journal_range *range)
{
    rx_waiter waiter = rx_waiter_for(peer->win, peer->rank, RX_FOR_REGIONS);
    for (unsigned outrun = 0;;) {
        bool sound;
        rx_journal_range read = {0};
        rx_status status = try_to_read(peer, since, &read, &sound);
        if (!status && sound) {
            *range = read;
            return RX_OK;
        }
        free(read.entries);
        if (!status && read.count && ++outrun > TRIES_BEFORE_COMPLAINT)
            status = rx_state_signal(peer, offsetof(rx_state, outrun), 1);
        if (!status)
            status = rx_waiter_pause(&waiter);
        if (status)
            return status;
    }
}
