#include "route/transfer/stash.h"

#include "route/transfer/transfer.h"

enum {
    FIRST_LARGE = RX_STASH_SLOTS - RX_STASH_LARGE_SLOTS
};

static size_t offset_of(int slot)
{
    size_t small = rx_min((size_t)slot, FIRST_LARGE);
    return RX_STASH_SLOTS * sizeof(rx_word) + small * RX_STASH_SMALL +
           ((size_t)slot - small) * RX_STASH_LARGE;
}

static rx_word *tag_of(const rx_stash *self, int slot)
{
    return (rx_word *)self->memory + slot;
}

/* Under the mutex: frees the slots whose messages have left, and those of `gone`. */
static void collect(rx_stash *self, const rx_pending *gone)
{
    for (uint64_t left = self->filled; left; left &= left - 1) {
        int slot = __builtin_ctzl(left);
        rx_pending *unsent = self->sends[slot].unsent;
        if (unsent != gone && !rx_pending_has_passed(unsent, &self->sends[slot].mark))
            continue;
        *tag_of(self, slot) = 0;
        self->filled &= ~(UINT64_C(1) << slot);
        self->taken &= ~(UINT64_C(1) << slot);
    }
}

int rx_stash_reserve(rx_stash *self, size_t bytes)
{
    RX_ASSERT(bytes <= RX_STASH_LARGE);
    rx_mutex_enter(&self->mutex);
    collect(self, NULL);
    uint64_t usable = ~self->taken & UINT64_MAX << (bytes > RX_STASH_SMALL ? FIRST_LARGE : 0);
    self->taken |= usable & -usable;
    rx_mutex_leave(&self->mutex);
    return usable ? __builtin_ctzl(usable) : -1;
}

void rx_stash_cancel(rx_stash *self, int slot)
{
    rx_mutex_enter(&self->mutex);
    self->taken &= ~(UINT64_C(1) << slot);
    rx_mutex_leave(&self->mutex);
}

void rx_stash_keep(rx_stash *self, int slot, uint64_t tag, const void *message, size_t length,
                   rx_pending *unsent)
{
    RX_ASSERT(tag && offset_of(slot) + length <= offset_of(slot + 1));
    if (rx_pending_is_empty(unsent)) {
        rx_stash_cancel(self, slot);
        return;
    }
    atomic_thread_fence(memory_order_seq_cst);
    memcpy(self->memory + offset_of(slot), message, length);
    *tag_of(self, slot) = tag;
    rx_mutex_enter(&self->mutex);
    self->sends[slot].unsent = unsent;
    self->sends[slot].mark = rx_pending_now(unsent);
    self->filled |= UINT64_C(1) << slot;
    rx_mutex_leave(&self->mutex);
}

void rx_stash_forget(rx_stash *self, const rx_pending *unsent)
{
    rx_mutex_enter(&self->mutex);
    collect(self, unsent);
    rx_mutex_leave(&self->mutex);
}

static rx_status read_at(rx_peer *peer, rx_remote stash, size_t offset, void *data, size_t bytes)
{
    stash.address += offset;
    return rx_transfer_read(peer, stash, data, bytes);
}

rx_status rx_stash_fetch(rx_peer *peer, rx_remote stash, uint64_t tag, void *message, size_t length,
                         bool *found)
{
    uint64_t tags[RX_STASH_SLOTS] = {0};
    rx_status status = read_at(peer, stash, 0, tags, sizeof tags);
    int slot = 0;
    while (slot < RX_STASH_SLOTS && tags[slot] != tag)
        slot++;
    *found = false;
    if (status || slot == RX_STASH_SLOTS)
        return status;
    length = rx_min(length, offset_of(slot + 1) - offset_of(slot));
    status = read_at(peer, stash, offset_of(slot), message, length);
    if (!status)
        status = read_at(peer, stash, slot * sizeof *tags, &tags[slot], sizeof *tags);
    *found = !status && tags[slot] == tag;
    return status;
}
