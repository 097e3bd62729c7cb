#include "route/single_copy/inbox.h"

#include <stdlib.h>

#include "progress/defer.h"
#include "route/single_copy/cross.h"
#include "route/state.h"
#include "window/table.h"

static struct {
    rx_mutex mutex;
    unsigned windows;
    rx_inbox *inbox;       /* set before the work is queued */
    uint64_t quiet_passes; /* only the queue's runner touches this */
} polling;

typedef struct {
    const rx_window *win;
    int origin;
} sender;

static rx_status serve_control(void *context, const rx_decoded *decoded, bool *stall)
{
    const sender *from = context;
    const rx_window *win = from->win;
    const rx_record *record = &decoded->record;
    *stall = false;
    if (record->kind == RX_RECORD_SIGNAL)
        return rx_state_serve_signal(win->memory.state, win->peer_slots, record->bytes,
                                     record->offset);
    if (record->kind != RX_RECORD_PUSH && record->kind != RX_RECORD_PULL)
        return RX_ERR_MALFORMED;
    rx_member origin = rx_directory_member(&win->directory, win->near_ranks[from->origin]);
    return rx_cross_copy(origin.pid, record->kind == RX_RECORD_PUSH,
                         win->memory.exposed.base + record->offset, decoded->op.source.address,
                         record->bytes);
}

/* The tables are made on first use, which keeps an idle window small. NULL with no memory. */
static rx_layout_table **table_of(const rx_window *win, int origin)
{
    rx_routing *routing = rx_routing_of(win);
    if (RX_UNLIKELY(!routing->inbox_tables))
        routing->inbox_tables = calloc((size_t)win->local_size, sizeof(rx_layout_table *));
    return routing->inbox_tables ? &routing->inbox_tables[origin] : NULL;
}

static void serve(const rx_window *win, rx_slot *slot, uint32_t word)
{
    sender from = {win, slot->origin};
    uint32_t used = slot->used, reply = slot->reply;
    rx_status status = RX_ERR_MALFORMED;
    if (used + reply <= RX_SLOT_CAPACITY && (unsigned)from.origin < (unsigned)win->local_size) {
        rx_batch_reader reader = rx_slot_reader(slot, used, reply, table_of(win, from.origin));
        status = rx_serve(&reader, &win->memory.exposed, serve_control, &from);
    }
    RX_ASSERT(slot->word == rx_slot_with(word, RX_SLOT_CLAIMED));
    if (status)
        slot->status = status;
    atomic_store_explicit(&slot->word,
                          rx_slot_with(word, status || reply ? RX_SLOT_DONE : RX_SLOT_ROUND),
                          memory_order_release);
}

static bool is_next(const rx_inbox *inbox, const rx_slot *slot)
{
    unsigned after = atomic_load_explicit(&slot->after_slot, memory_order_relaxed);
    return after >= RX_INBOX_SLOTS ||
           !rx_slot_is_pending(
               atomic_load_explicit(&inbox->slots[after].word, memory_order_acquire),
               atomic_load_explicit(&slot->after_word, memory_order_relaxed));
}

/* A batch for a window that is not ready, or no longer there, is left to its origin. */
static bool claim_and_serve(rx_slot *slot, uint32_t word)
{
    rx_window *win = rx_windows_acquire(atomic_load_explicit(&slot->window, memory_order_relaxed));
    if (!win)
        return false;
    uint32_t posted = word;
    bool claimed = win->ready && atomic_compare_exchange_strong(
                                     &slot->word, &posted, rx_slot_with(word, RX_SLOT_CLAIMED));
    if (claimed)
        serve(win, slot, word);
    rx_windows_release(win);
    return claimed;
}

static rx_work_state poll(void *unused)
{
    (void)unused;
    if (++polling.quiet_passes > RX_INBOX_PASSES && polling.quiet_passes % RX_INBOX_PERIOD)
        return RX_WORK_IDLE;
    rx_inbox *inbox = polling.inbox;
    bool wanted = false;
    for (int i = 0; i < RX_INBOX_SLOTS; i++) {
        rx_slot *slot = &inbox->slots[i];
        rx_prefetch_to_write(slot);
        uint32_t word = atomic_load_explicit(&slot->word, memory_order_acquire);
        if (word % RX_SLOT_ROUND == RX_SLOT_POSTED && is_next(inbox, slot))
            wanted |= claim_and_serve(slot, word);
    }
    if (atomic_load_explicit(&inbox->absent, memory_order_relaxed)) {
        atomic_store_explicit(&inbox->absent, false, memory_order_relaxed);
        wanted = true;
    }
    if (wanted)
        polling.quiet_passes = 0;
    return wanted ? RX_WORK_BUSY : RX_WORK_IDLE;
}

/* A process that could make no inbox gets no batches: its peers use the kernel. */
rx_status rx_inbox_start(rx_window *win)
{
    rx_inbox *inbox = rx_inboxes_find(rx_inboxes_export());
    if (!inbox)
        return RX_OK;
    rx_status status = RX_OK;
    rx_mutex_enter(&polling.mutex);
    if (!polling.windows) {
        polling.inbox = inbox;
        status = rx_defer(&polling, poll, NULL, NULL);
    }
    rx_routing_of(win)->polls_inbox = !status;
    polling.windows += rx_routing_of(win)->polls_inbox;
    rx_mutex_leave(&polling.mutex);
    return status;
}

void rx_inbox_stop(rx_window *win)
{
    if (!rx_routing_of(win)->polls_inbox)
        return;
    rx_routing_of(win)->polls_inbox = false;
    rx_mutex_enter(&polling.mutex);
    if (--polling.windows == 0)
        rx_defer_cancel(&polling);
    rx_mutex_leave(&polling.mutex);
}

void rx_inbox_forget(rx_window *win)
{
    rx_layout_table **tables = rx_routing_of(win)->inbox_tables;
    for (int local = 0; tables && local < win->local_size; local++)
        rx_layout_table_delete(tables[local]);
    free((void *)tables);
    rx_routing_of(win)->inbox_tables = NULL;
}
