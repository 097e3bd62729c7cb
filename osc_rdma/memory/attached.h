/* The regions that this rank has attached to a dynamic window. Peers that can read its memory learn
 * of them from core/tables/journal.h. A buffer that the journal has outgrown stays readable until
 * the window is freed, which at most doubles its memory.
 *
 * Peers that come by message read no journal: they ask for the regions at an address. */
#ifndef RX_MEMORY_ATTACHED_H
#define RX_MEMORY_ATTACHED_H

#include "core/tables/journal.h"
#include "memory/memory.h"

RX_INLINE size_t rx_journal_record_size(const rx_memory *memory)
{
    return sizeof(rx_journal_record) + rx_key_room(memory->rma);
}

rx_status rx_attached_new(rx_memory *memory);
void rx_attached_delete(rx_memory *memory);

/* Gives RX_ERR_TYPE for device memory if the window has chosen a network that cannot reach it. */
rx_status rx_attached_add(rx_memory *memory, uint64_t base, uint64_t size);
/* Hands over the region's registration, to be released once no peer can still use it. */
rx_status rx_attached_remove(rx_memory *memory, uint64_t base, rx_registration **registration);

/* Copies from this rank's own journal, which another thread may be changing. */
void rx_attached_copy(rx_memory *memory, void *to, uint64_t address, uint64_t bytes);

/* The answer to a look-up: a count, and that many entries without keys. */
typedef struct rx_region_page {
    uint64_t count;
    rx_journal_entry entries[];
} rx_region_page;

/* Fills a page with the regions around `address`, lowest first, since a program may go through them
 * in either direction. `capacity` is at least the size of its header. */
void rx_attached_look_up(rx_memory *memory, uint64_t address, void *page, size_t capacity);

#endif
