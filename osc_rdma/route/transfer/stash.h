/* Copies of messages that their carrier has yet to send, in registered memory. The sender may leave
 * MPI with a message still queued, and its receiver can then get the copy by RDMA.
 *
 * The memory starts with a word for each slot, which holds the tag of the slot's message, or 0.
 *
 * Memory order: the owner clears a tag, fences, writes the slot and then stores its new tag. A
 * reader gets the tags, the slot and its tag again, and lets each get finish before the next. */
#ifndef RX_ROUTE_TRANSFER_STASH_H
#define RX_ROUTE_TRANSFER_STASH_H

#include "core/threads/pending.h"
#include "net/rma.h"

enum {
    RX_STASH_SLOTS = 64,
    RX_STASH_SMALL_SLOTS = 56, /* these come first */
    RX_STASH_SMALL = 512,
    RX_STASH_LARGE = 64 * 1024
};

/* Where a slot starts in the memory. The memory ends where slot RX_STASH_SLOTS would start. */
RX_INLINE size_t rx_stash_offset(int slot)
{
    size_t small = rx_min((size_t)slot, RX_STASH_SMALL_SLOTS);
    return RX_STASH_SLOTS * sizeof(rx_word) + small * RX_STASH_SMALL +
           ((size_t)slot - small) * RX_STASH_LARGE;
}

/* An empty stash is zeros but for `memory` and `registration`. */
typedef struct {
    unsigned char *memory;
    const rx_registration *registration;
    rx_mutex mutex;
    uint64_t taken, filled; /* sets of slots */
    struct {
        rx_pending *unsent;
        rx_pending_mark mark;
    } sends[RX_STASH_SLOTS];
} rx_stash;

/* A slot for a message that is about to be sent, or -1 if earlier messages still have them all. */
int rx_stash_reserve(rx_stash *self, size_t bytes);
void rx_stash_cancel(rx_stash *self, int slot);

/* Keeps the message in its slot until all that `unsent` counts now have left. `tag` is not 0. */
void rx_stash_keep(rx_stash *self, int slot, uint64_t tag, const void *message, size_t length,
                   rx_pending *unsent);

/* Drops the messages that `unsent` counts, before that is freed. */
void rx_stash_forget(rx_stash *self, const rx_pending *unsent);

#endif
