#include "route/journal.h"

#include <stdlib.h>

#include "route/regions.h"
#include "route/sync/sync.h"
#include "route/transfer/transfer.h"

/* Entering a region in the cache costs about what attaching it did, so a reader that entered all of
 * them could fall ever further behind. Of more than FEW_RECORDS it enters only those that the
 * operation needs. After REREADS such readings of the table, entering all would have been cheaper,
 * and it does that. */
enum {
    FEW_RECORDS = 1024,
    REREADS = 32
};

/* Copied records: the whole table, or the changes up to the stamp. */
typedef struct {
    uint64_t stamp;
    uint64_t count;
    bool is_table;
    unsigned char *records;
} journal_copy;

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

/* Sets `*whole` to whether the address and the key are those of the stamp that the head has. */
static rx_status read_location(rx_peer *peer, rx_journal_head *head, bool *whole)
{
    unsigned generation = rx_stamp_generation(head->stamp);
    rx_status status = read_head(peer, head, sizeof head->stamp,
                                 sizeof head->address + rx_host_key_room(peer->win->memory.rma));
    if (!status)
        status = read_head(peer, head, 0, sizeof head->stamp);
    *whole = generation % 2 == 0 && rx_stamp_generation(head->stamp) == generation;
    return status;
}

/* Reads where the journal lies, unless nothing has changed since the stamp `since`. Using a torn
 * key can be fatal, so this reads again if the journal has moved meanwhile. It moves only when it
 * doubles. */
static rx_status locate(rx_peer *peer, uint64_t since, rx_journal_head *head)
{
    rx_status status = read_head(peer, head, 0, sizeof head->stamp);
    bool whole = head->stamp == since;
    for (rx_waiter waiter = rx_waiter_for(peer->win, peer->rank, RX_FOR_REGIONS);
         !status && !whole;) {
        status = read_location(peer, head, &whole);
        if (!status && !whole)
            status = rx_waiter_pause(&waiter);
    }
    return status;
}

/* Adds `count` records to the copy, from the one with `index` in the peer's buffer on. */
static rx_status copy_records(rx_peer *peer, rx_journal_reader *reader, const rx_journal_head *head,
                              uint64_t index, uint64_t count, journal_copy *copy)
{
    size_t size = rx_journal_record_size(&peer->win->memory);
    if (!count)
        return RX_OK;
    unsigned char *records = realloc(copy->records, (copy->count + count) * size);
    if (!records)
        return RX_ERR_MEMORY;
    unsigned char *to = records + copy->count * size;
    copy->records = records;
    copy->count += count;
    if (peer->rank != peer->win->rank)
        return reader(peer, head->address + index * size, head->key, to, count * size);
    rx_attached_copy(&peer->win->memory, to, head->address + index * size, count * size);
    return RX_OK;
}

static const rx_journal_record *record_of(const rx_peer *peer, const journal_copy *copy,
                                          uint64_t index)
{
    return (rx_journal_record *)(copy->records +
                                 index * rx_journal_record_size(&peer->win->memory));
}

static bool is_sound(const rx_peer *peer, const journal_copy *copy, uint64_t index)
{
    return rx_journal_record_is_sound(record_of(peer, copy, index),
                                      rx_journal_record_size(&peer->win->memory),
                                      copy->is_table ? 0 : copy->stamp - copy->count + index);
}

/* Copies the changes after `since` from the ring. Sets `is_table` if the ring has lost some of
 * them. */
static rx_status copy_changes(rx_peer *peer, rx_journal_reader *reader, const rx_journal_head *head,
                              uint64_t since, journal_copy *copy)
{
    uint64_t slots = rx_stamp_slots(since), first = rx_stamp_ring_index(since);
    uint64_t count = copy->stamp - since, before_end = rx_min(count, 2 * slots - first);
    rx_status status = copy_records(peer, reader, head, first, before_end, copy);
    if (!status)
        status = copy_records(peer, reader, head, slots, count - before_end, copy);
    for (uint64_t i = 0; !status && !copy->is_table && i < count; i++)
        copy->is_table = !is_sound(peer, copy, i);
    return status;
}

static rx_status read_since(rx_peer *peer, rx_journal_reader *reader, uint64_t since,
                            journal_copy *copy)
{
    rx_journal_head head = {0};
    rx_status status = locate(peer, since, &head);
    copy->stamp = head.stamp;
    copy->is_table = copy->stamp - since > rx_stamp_slots(since);
    if (!status && !copy->is_table)
        status = copy_changes(peer, reader, &head, since, copy);
    if (status || !copy->is_table)
        return status;
    copy->count = 0;
    return copy_records(peer, reader, &head, 0, rx_stamp_slots(copy->stamp), copy);
}

/* A NIC's acknowledgement does not show that the peer can see the flag, and a get does. */
static rx_status subscribe_by_flag(rx_peer *peer)
{
    const uint8_t set = 1;
    size_t flag = RX_WORD(watch_flags) + (size_t)peer->win->rank % RX_WATCH_FLAGS;
    uint8_t seen;
    rx_status status = rx_transfer_write(peer, rx_peer_state_at(peer, flag), &set, sizeof set);
    return status ? status
                  : rx_transfer_read(peer, rx_peer_state_at(peer, flag), &seen, sizeof seen);
}

static rx_status subscribe(rx_peer *peer)
{
    const rx_window *win = peer->win;
    if (peer->state)
        return RX_OK;
    if (rx_sync_of(peer)->asynchronous)
        return subscribe_by_flag(peer);
    int peer_slot = win->rank % win->peer_slots;
    uint64_t bit = rx_set_bit(peer_slot), seen = 0, expected;
    rx_status status;
    do {
        expected = seen;
        status = rx_sync_of(peer)->swap(peer, rx_watch_word(win->peer_slots, peer_slot), expected,
                                        expected | bit, &seen);
    } while (!status && seen != expected && !(seen & bit));
    return status;
}

/* Under the mutex. With `op`, regions that it cannot touch are left out. */
static rx_status replay(rx_peer *peer, const journal_copy *copy, const rx_op *op)
{
    rx_region_cache *cache = &rx_link_of(peer)->cache;
    if (copy->is_table)
        rx_regions_clear(&cache->regions);
    cache->is_partial = op || (cache->is_partial && !copy->is_table);
    cache->stamp = copy->stamp;
    rx_status status = RX_OK;
    for (uint64_t i = 0; !status && i < copy->count; i++) {
        const rx_journal_record *record = record_of(peer, copy, i);
        rx_journal_entry entry = record->entry;
        bool needed = !op || (entry.base < op->high && entry.base + entry.size > op->low);
        if (copy->is_table ? entry.size && needed && is_sound(peer, copy, i)
                           : !entry.size || needed)
            status = rx_region_cache_learn(peer, entry, record->key);
    }
    return status;
}

/* Brings the cache up to the journal's end as it was when we looked. The owner may have added more
 * since. */
static rx_status read_on(rx_peer *peer, rx_journal_reader *reader, uint64_t since, bool all,
                         const rx_op *op, bool *covered)
{
    rx_region_cache *cache = &rx_link_of(peer)->cache;
    uint64_t detaches = peer->win->memory.state->detaches;
    journal_copy copy = {0};
    rx_status status = subscribe(peer);
    if (!status)
        status = read_since(peer, reader, since, &copy);
    if (!status) {
        rx_mutex_enter(&cache->mutex);
        status = replay(peer, &copy, all || copy.count <= FEW_RECORDS ? NULL : op);
        cache->detaches = detaches;
        *covered = rx_regions_cover_op(&cache->regions, op);
        rx_mutex_leave(&cache->mutex);
    }
    free(copy.records);
    return status;
}

rx_status rx_journal_follow(rx_peer *peer, rx_journal_reader *reader, const rx_op *op,
                            bool *covered)
{
    rx_region_cache *cache = &rx_link_of(peer)->cache;
    /* Without a network, the only wait is for an owner that is in the middle of an attach. */
    if (op->attempt && (op->attempt->in_callback || rx_link_of(peer)->route->kind == RX_RDMA))
        return RX_MUST_WAIT;
    rx_status status = read_on(peer, reader, cache->stamp, false, op, covered);
    if (status || *covered || !cache->is_partial)
        return status;
    return read_on(peer, reader, 0, ++cache->rereads % REREADS == 0, op, covered);
}
