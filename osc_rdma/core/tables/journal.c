#include "core/tables/journal.h"

#include <string.h>

#include "core/debug.h"

static rx_journal_record *record_at(const rx_journal *self, uint64_t index)
{
    return (rx_journal_record *)(self->records + index * self->record_size);
}

static uint64_t checksum_of(const rx_journal_record *record, size_t record_size, uint64_t stamp)
{
    uint64_t sum = rx_mix(~stamp);
    for (size_t at = sizeof record->checksum; at < record_size; at += sizeof(uint64_t)) {
        uint64_t word;
        memcpy(&word, (const char *)record + at, sizeof word);
        sum = rx_mix(sum ^ word);
    }
    return sum;
}

bool rx_journal_record_is_sound(const rx_journal_record *record, size_t record_size, uint64_t stamp)
{
    return record->checksum == checksum_of(record, record_size, stamp);
}

void rx_journal_move(rx_journal *self, unsigned char *records)
{
    RX_ASSERT(!self->records || rx_journal_is_full(self));
    if (self->used)
        memcpy(records, self->records, self->used * self->record_size);
    self->records = records;
    self->stamp = rx_stamp_after_move(self->stamp);
}

static void append_change(rx_journal *self, const rx_journal_record *slot)
{
    rx_journal_record *change = record_at(self, rx_stamp_ring_index(self->stamp));
    memcpy(change, slot, self->record_size);
    change->checksum = checksum_of(change, self->record_size, self->stamp++);
}

uint64_t rx_journal_attach(rx_journal *self, rx_journal_entry entry, const void *key)
{
    RX_ASSERT(!rx_journal_is_full(self) && entry.size);
    uint64_t slot = self->free_slot ? self->free_slot - 1 : self->used++;
    rx_journal_record *record = record_at(self, slot);
    self->free_slot = record->entry.base;
    record->entry = entry;
    memcpy(record->key, key, self->record_size - sizeof *record);
    record->checksum = checksum_of(record, self->record_size, 0);
    append_change(self, record);
    return slot;
}

void rx_journal_detach(rx_journal *self, uint64_t slot)
{
    rx_journal_record *record = record_at(self, slot);
    RX_ASSERT(slot < self->used && record->entry.size);
    record->entry.size = 0;
    append_change(self, record);
    record->entry.base = self->free_slot;
    self->free_slot = slot + 1;
}
