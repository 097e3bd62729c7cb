#include "route/journal.h"

#include <stdlib.h>

#include "route/regions.h"
#include "route/sync/sync.h"
#include "route/transfer/transfer.h"

enum {
    TRIES_BEFORE_COMPLAINT = 2
};

/* Entering a region costs about what attaching it did, so a reader that entered all could fall ever
 * further behind. Of more than FEW_ENTRIES it enters only what the operation needs, until that has
 * made it read the journal again so often that entering all would have been cheaper. */
enum {
    FEW_ENTRIES = 1024,
    REREADS = 32
};

/* The entries of one generation from `first` up to the stamp. */
typedef struct {
    uint64_t stamp;
    uint32_t first, count;
    unsigned char *entries;
} journal_range;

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
    return rx_transfer_read(peer, rx_peer_state_at(peer, RX_WORD(journal) + offset), place, bytes);
}

/* Sets `*same` to whether the generation is still that of `stamp`, and is a finished one. */
static rx_status check_generation(rx_peer *peer, uint64_t stamp, bool *same)
{
    rx_journal_head head = {0};
    rx_status status = read_head(peer, &head, 0, sizeof head.stamp);
    *same = !status && rx_stamp_generation(stamp) % 2 == 0 &&
            rx_stamp_generation(head.stamp) == rx_stamp_generation(stamp);
    return status;
}

static rx_status copy_entries(rx_peer *peer, rx_journal_reader *reader, rx_journal_head *head,
                              journal_range *range)
{
    const rx_window *win = peer->win;
    uint64_t address = head->address + range->first * rx_journal_entry_size(&win->memory);
    uint64_t bytes = range->count * rx_journal_entry_size(&win->memory);
    range->entries = malloc(bytes);
    if (!range->entries)
        return RX_ERR_MEMORY;
    if (peer->rank == win->rank) {
        rx_attached_copy(&peer->win->memory, range->entries, address, bytes);
        return RX_OK;
    }
    return reader(peer, address, head->key, range->entries, bytes);
}

/* The place of the journal is checked before it is used, since a torn key can be fatal. */
static rx_status try_to_read(rx_peer *peer, rx_journal_reader *reader, uint64_t since,
                             journal_range *range, bool *sound)
{
    rx_journal_head head = {0};
    rx_status status = read_head(peer, &head, 0, sizeof head.stamp);
    *range = (journal_range){.stamp = head.stamp};
    if (rx_stamp_generation(since) == rx_stamp_generation(range->stamp))
        range->first = (uint32_t)rx_min(rx_stamp_length(since), rx_stamp_length(range->stamp));
    range->count = rx_stamp_length(range->stamp) - range->first;
    *sound = rx_stamp_generation(range->stamp) % 2 == 0;
    if (status || !*sound || !range->count)
        return status;
    status = read_head(peer, &head, sizeof head.stamp,
                       sizeof head.address + rx_key_room(peer->win->memory.rma));
    if (!status)
        status = check_generation(peer, range->stamp, sound);
    if (!status && *sound)
        status = copy_entries(peer, reader, &head, range);
    return status || !*sound ? status : check_generation(peer, range->stamp, sound);
}

/* Reads what has been added since a stamp, or all if that is of an earlier generation. It copies
 * and does nothing else, and so is much faster than the owner can write. */
static rx_status read_since(rx_peer *peer, rx_journal_reader *reader, uint64_t since,
                            journal_range *range)
{
    rx_waiter waiter = rx_waiter_for(peer->win, peer->rank, RX_FOR_REGIONS);
    for (unsigned outrun = 0;;) {
        bool sound;
        journal_range read = {0};
        rx_status status = try_to_read(peer, reader, since, &read, &sound);
        if (!status && sound) {
            *range = read;
            return RX_OK;
        }
        free(read.entries);
        if (!status && read.count && ++outrun > TRIES_BEFORE_COMPLAINT)
            status = rx_sync_of(peer)->notify(peer, RX_WORD(outrun), 1);
        if (!status)
            status = rx_waiter_pause(&waiter);
        if (status)
            return status;
    }
}

static rx_status subscribe(rx_peer *peer)
{
    const rx_window *win = peer->win;
    if (peer->state)
        return RX_OK;
    if (rx_sync_of(peer)->asynchronous) {
        const uint8_t set = 1;
        size_t flag = RX_WORD(watch_flags) + (size_t)win->rank % RX_WATCH_FLAGS;
        return rx_transfer_write(peer, rx_peer_state_at(peer, flag), &set, sizeof set);
    }
    int lane = win->rank % win->lanes;
    uint64_t bit = rx_set_bit(lane), seen = 0, expected;
    rx_status status;
    do {
        expected = seen;
        status = rx_sync_of(peer)->swap(peer, rx_watch_word(win->lanes, lane), expected,
                                        expected | bit, &seen);
    } while (!status && seen != expected && !(seen & bit));
    return status;
}

/* Under the mutex. With `op`, regions that it cannot touch are left out. */
static rx_status replay(rx_peer *peer, const journal_range *range, const rx_op *op)
{
    rx_region_cache *cache = &rx_link_of(peer)->cache;
    if (rx_stamp_generation(range->stamp) != rx_stamp_generation(cache->stamp))
        rx_regions_clear(&cache->regions);
    cache->is_partial = op || (cache->is_partial && range->first);
    cache->stamp = range->stamp;
    rx_status status = RX_OK;
    for (uint32_t i = 0; !status && i < range->count; i++) {
        const unsigned char *place = range->entries + i * rx_journal_entry_size(&peer->win->memory);
        rx_journal_entry entry;
        memcpy(&entry, place, sizeof entry);
        if (!op || !entry.size || (entry.base < op->high && entry.base + entry.size > op->low))
            status = rx_region_cache_learn(peer, entry, place + sizeof entry);
    }
    return status;
}

/* Up to the journal's end as it was when we looked, which the owner may have left behind since. */
static rx_status read_on(rx_peer *peer, rx_journal_reader *reader, uint64_t since, bool all,
                         const rx_op *op, bool *covered)
{
    rx_region_cache *cache = &rx_link_of(peer)->cache;
    uint64_t detaches = peer->win->memory.state->detaches;
    journal_range range = {0};
    rx_status status = subscribe(peer);
    if (status || (status = read_since(peer, reader, since, &range)))
        return status;
    rx_mutex_enter(&cache->mutex);
    status = replay(peer, &range, all || range.count <= FEW_ENTRIES ? NULL : op);
    cache->detaches = detaches;
    *covered = rx_regions_cover_op(&cache->regions, op);
    rx_mutex_leave(&cache->mutex);
    free(range.entries);
    return status;
}

rx_status rx_journal_follow(rx_peer *peer, rx_journal_reader *reader, const rx_op *op,
                            bool *covered)
{
    rx_region_cache *cache = &rx_link_of(peer)->cache;
    rx_status status = read_on(peer, reader, cache->stamp, false, op, covered);
    if (status || *covered || !cache->is_partial)
        return status;
    return read_on(peer, reader, 0, ++cache->rereads % REREADS == 0, op, covered);
}
