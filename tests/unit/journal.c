/* The journal of regions: its table and its ring against a plain list, and torn records. */
#include "core/tables/journal.h"

#include <stdlib.h>
#include <string.h>

#include "check.h"

enum {
    REGIONS = 200,
    RECORD_SIZE = sizeof(rx_journal_record) + sizeof(uint64_t)
};

static rx_journal journal;
static struct {
    bool attached;
    uint64_t slot, key;
} regions[REGIONS];

static rx_journal_record *record_at(uint64_t index)
{
    return (rx_journal_record *)(journal.records + index * RECORD_SIZE);
}

/* A region's base is its index. */
static void change(uint64_t base)
{
    if (!regions[base].attached && rx_journal_is_full(&journal)) {
        unsigned char *old = journal.records;
        uint64_t slots = rx_stamp_slots(rx_stamp_after_move(journal.stamp));
        rx_journal_move(&journal, zeroed(2 * slots * RECORD_SIZE));
        free(old);
    }
    uint64_t stamp = journal.stamp;
    if ((regions[base].attached = !regions[base].attached)) {
        regions[base].key = random_bits();
        regions[base].slot = rx_journal_attach(
            &journal, (rx_journal_entry){.base = base, .size = 1}, &regions[base].key);
    } else {
        rx_journal_detach(&journal, regions[base].slot);
    }
    const rx_journal_record *noted = record_at(rx_stamp_ring_index(stamp));
    CHECK(rx_journal_record_is_sound(noted, RECORD_SIZE, stamp));
    CHECK(!rx_journal_record_is_sound(noted, RECORD_SIZE, stamp - rx_stamp_slots(stamp)));
    CHECK(noted->entry.base == base && noted->entry.size == regions[base].attached);
}

static void check_table(void)
{
    int unseen = 0;
    for (int i = 0; i < REGIONS; i++)
        unseen += regions[i].attached;
    for (uint64_t slot = 0; slot < rx_stamp_slots(journal.stamp); slot++) {
        const rx_journal_record *record = record_at(slot);
        if (!record->entry.size)
            continue;
        CHECK(rx_journal_record_is_sound(record, RECORD_SIZE, 0));
        CHECK(regions[record->entry.base].attached);
        CHECK_EQUAL(regions[record->entry.base].slot, slot);
        CHECK_EQUAL(regions[record->entry.base].key, record->key[0]);
        unseen--;
    }
    CHECK_EQUAL(unseen, 0);
}

static void start(void)
{
    journal = (rx_journal){.record_size = RECORD_SIZE};
    memset(regions, 0, sizeof regions);
}

static void regions_keep_their_slots_and_changes_take_no_room(void)
{
    uint64_t most = random_between(1, REGIONS);
    start();
    for (int i = 0; i < 5000; i++) {
        change(random_below(most));
        check_table();
    }
    CHECK(rx_stamp_slots(journal.stamp) <= rx_max(2 * most, RX_FIRST_JOURNAL_SLOTS));
    free(journal.records);
}

static void a_mix_of_two_records_is_not_sound(void)
{
    _Alignas(uint64_t) unsigned char old[RECORD_SIZE], mixed[RECORD_SIZE];
    start();
    change(1);
    memcpy(old, record_at(0), RECORD_SIZE);
    change(1);
    change(2);
    for (size_t i = 0; i < RECORD_SIZE; i++)
        mixed[i] = one_in(2) ? old[i] : journal.records[i];
    bool whole = !memcmp(mixed, old, RECORD_SIZE) || !memcmp(mixed, journal.records, RECORD_SIZE);
    CHECK_EQUAL(rx_journal_record_is_sound((rx_journal_record *)mixed, RECORD_SIZE, 0), whole);
    free(journal.records);
}

int main(void)
{
    REPEAT(regions_keep_their_slots_and_changes_take_no_room, 20);
    REPEAT(a_mix_of_two_records_is_not_sound, 1000);
    return passed();
}
