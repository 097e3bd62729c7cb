/* Where the processes of a node leave batches for one of them, whatever the window, and that
 * process's polling of it. tests/protocols/inbox.pml is the model.
 *
 * A posted batch is carried out by whoever claims it first: the owner if it is polling, or else
 * the origin, through the kernel. So nobody ever waits for a rank that computes.
 *
 *   free -> filling -> posted -> claimed -> done -> free, in the next round
 *
 * Any origin may take a free slot, and only it posts and frees it. With nothing to tell the
 * origin, the owner skips `done` and frees the slot itself.
 *
 * Memory order: a slot is taken and claimed by compare-and-swap on its word, and handed on by a
 * store with release, which the next holder loads with acquire. The fields that the owner reads
 * before it claims are atomic and relaxed: if they were torn, the word has moved on and the claim
 * fails. `absent` is only a hint. */
#ifndef RX_ROUTE_SINGLE_COPY_INBOX_H
#define RX_ROUTE_SINGLE_COPY_INBOX_H

#include "memory/inboxes.h"
#include "window/window.h"

typedef enum {
    RX_SLOT_FREE,
    RX_SLOT_FILLING,
    RX_SLOT_POSTED,
    RX_SLOT_CLAIMED,
    RX_SLOT_DONE,
    RX_SLOT_ROUND = 8 /* a slot's word is its round times this, plus its phase */
} rx_slot_phase;

enum {
    RX_INBOX_SLOTS = 4,
    RX_SLOT_BYTES = (RX_INBOX_BYTES / RX_INBOX_SLOTS - 1) / RX_CACHE_LINE * RX_CACHE_LINE,
    RX_SLOT_CAPACITY = RX_SLOT_BYTES - 24,
};

/* A small batch and its reply share the cache line of the word. The rest of the slot belongs to
 * whoever moved the word last. */
typedef struct {
    _Alignas(RX_CACHE_LINE) _Atomic uint32_t word;
    /* The origin's batch before this one, which must finish first: its slot and posted word. */
    _Atomic uint32_t after_word;
    _Atomic uint16_t after_slot;
    uint16_t used, reply;
    uint16_t status;
    int32_t origin;          /* its local rank */
    _Atomic uint32_t window; /* the owner's id for it */
    _Alignas(RX_RECORD_ALIGNMENT) unsigned char records[RX_SLOT_CAPACITY]; /* then the reply */
} rx_slot;

typedef struct {
    /* Set by an origin that waited in vain, so that others need not. Cleared by the owner. */
    _Alignas(RX_CACHE_LINE) _Atomic bool absent;
    rx_slot slots[RX_INBOX_SLOTS];
} rx_inbox;

_Static_assert(sizeof(rx_inbox) <= RX_INBOX_BYTES, "an inbox fits its memory");

RX_INLINE uint32_t rx_slot_with(uint32_t word, rx_slot_phase phase)
{
    return word - word % RX_SLOT_ROUND + phase;
}

/* Whether the batch that was posted as `posted` has yet to finish. */
RX_INLINE bool rx_slot_is_pending(uint32_t word, uint32_t posted)
{
    return word == posted || word == rx_slot_with(posted, RX_SLOT_CLAIMED);
}

RX_INLINE rx_batch_reader rx_slot_reader(rx_slot *slot, uint32_t used, uint32_t reply,
                                         rx_layout_table **table)
{
    unsigned char *end = slot->records + used;
    return (rx_batch_reader){slot->records, end, end, end + reply, table};
}

/* The inbox is polled while any window has started it. */
rx_status rx_inbox_start(rx_window *win);
void rx_inbox_stop(rx_window *win);

/* Frees the layouts that the window's origins have sent. */
void rx_inbox_forget(rx_window *win);

#endif
