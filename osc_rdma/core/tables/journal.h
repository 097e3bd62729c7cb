/* The journal through which peers learn of a rank's attached regions, with no help from that rank.
 *
 * Its buffer has two halves of equal length. The first is a table, in which a region keeps one slot
 * for as long as it is attached. The second is a ring of the latest attaches and detaches. A reader
 * catches up from the ring, at a cost that follows what has changed. If the ring has overtaken it,
 * it reads the table. Every record has a checksum, and one that fails it was being changed, so no
 * correct program is using its region. A reader therefore never has to outrun the owner.
 *
 * A full table moves to a buffer of twice the size, which starts a new generation. The stamp in the
 * head holds the generation, which is odd during a move, and the count of changes.
 *
 * Memory order: the owner writes records and then stores the stamp with sequential consistency. A
 * fence keeps the head's new address behind the odd stamp. A reader on the node fences around each
 * look at the head, and one across a network lets each get finish before the next. */
#ifndef RX_CORE_TABLES_JOURNAL_H
#define RX_CORE_TABLES_JOURNAL_H

#include "core/base.h"

enum {
    RX_FIRST_JOURNAL_SLOTS = 32,
    RX_GENERATION_SHIFT = 56
};

typedef struct {
    uint64_t base;
    uint64_t size : 62; /* 0 for a detach, or for a free slot */
    uint64_t read_only : 1;
    uint64_t on_device : 1;
} rx_journal_entry;

typedef struct {
    uint64_t checksum;
    rx_journal_entry entry;
    uint64_t key[]; /* the region's remote key */
} rx_journal_record;

/* The owner's side. Zeros but for `record_size` is a journal with no buffer yet. */
typedef struct {
    size_t record_size;
    unsigned char *records;
    uint64_t stamp;
    uint64_t used;      /* no slot from here on has ever held a region */
    uint64_t free_slot; /* plus 1, or 0. A free slot's base names the next in the same way */
} rx_journal;

RX_INLINE unsigned rx_stamp_generation(uint64_t stamp)
{
    return (unsigned)(stamp >> RX_GENERATION_SHIFT);
}

/* How many records each half of the buffer has. */
RX_INLINE uint64_t rx_stamp_slots(uint64_t stamp)
{
    unsigned moves = rx_stamp_generation(stamp) / 2;
    return moves ? (uint64_t)RX_FIRST_JOURNAL_SLOTS << (moves - 1) : 0;
}

/* The stamp that the next move ends with. */
RX_INLINE uint64_t rx_stamp_after_move(uint64_t stamp)
{
    return (uint64_t)(rx_stamp_generation(stamp) + 2) << RX_GENERATION_SHIFT;
}

/* The index, in the whole buffer, of the change that was made when the journal had this stamp. */
RX_INLINE uint64_t rx_stamp_ring_index(uint64_t stamp)
{
    return rx_stamp_slots(stamp) + (stamp & (rx_stamp_slots(stamp) - 1));
}

RX_INLINE bool rx_journal_is_full(const rx_journal *self)
{
    return !self->free_slot && self->used == rx_stamp_slots(self->stamp);
}

/* Copies the table to a zeroed buffer with room for the next generation. */
void rx_journal_move(rx_journal *self, unsigned char *records);

/* The journal must have a free slot. Returns the region's slot. */
uint64_t rx_journal_attach(rx_journal *self, rx_journal_entry entry, const void *key);
void rx_journal_detach(rx_journal *self, uint64_t slot);

/* Whether a copy of a record is whole. `stamp` is that of its change, or 0 for the table's. */
bool rx_journal_record_is_sound(const rx_journal_record *record, size_t record_size,
                                uint64_t stamp);

#endif
