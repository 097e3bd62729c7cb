#include "route/transfer/stash.h"

#include <string.h>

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
    uint64_t usable = ~self->taken & UINT64_MAX
                                         << (bytes > RX_STASH_SMALL ? RX_STASH_SMALL_SLOTS : 0);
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
    RX_ASSERT(tag && rx_stash_offset(slot) + length <= rx_stash_offset(slot + 1));
    if (rx_pending_is_empty(unsent)) {
        rx_stash_cancel(self, slot);
        return;
    }
    atomic_thread_fence(memory_order_seq_cst);
    memcpy(self->memory + rx_stash_offset(slot), message, length);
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
