/* The regions that this rank has attached to a dynamic window, and the journal through which its
 * peers learn of them.
 *
 * Each attach and detach appends one entry, so a peer catches up at a cost that follows what has
 * changed and not what there is. A full journal is rewritten from the live regions, which starts
 * a new generation. The stamp in the rank's state holds generation and length; the generation is
 * odd during a rewrite, and a reader checks that it is the same before and after it reads. A
 * journal that was outgrown stays readable until the window is freed. It also grows when a reader
 * says that generations pass faster than it can read one.
 *
 * Memory order: the owner writes an entry, or a whole generation, and then stores the stamp with
 * sequential consistency; a fence keeps a rewrite behind its odd stamp. A reader on the node fences
 * around each look at the head. One across a network lets each get finish before the next.
 *
 * Peers that come by message read no journal: they ask for the regions at an address. */
#ifndef RX_MEMORY_ATTACHED_H
#define RX_MEMORY_ATTACHED_H

#include "memory/memory.h"

/* Followed by the region's key. */
typedef struct {
    uint64_t base;
    uint64_t size : 62; /* 0 for a detach */
    uint64_t read_only : 1;
    uint64_t on_device : 1;
} rx_journal_entry;

RX_INLINE uint64_t rx_stamp(uint64_t generation, uint64_t length)
{
    return generation << 32 | length;
}

RX_INLINE uint32_t rx_stamp_generation(uint64_t stamp)
{
    return (uint32_t)(stamp >> 32);
}

RX_INLINE uint32_t rx_stamp_length(uint64_t stamp)
{
    return (uint32_t)stamp;
}

RX_INLINE size_t rx_journal_entry_size(const rx_memory *memory)
{
    return sizeof(rx_journal_entry) + rx_key_room(memory->rma);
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
typedef struct {
    uint64_t count;
    rx_journal_entry entries[];
} rx_region_page;

/* Fills a page with the regions that end after `address`, lowest first. `capacity` is at least the
 * size of its header. */
void rx_attached_look_up(rx_memory *memory, uint64_t address, void *page, size_t capacity);

#endif
