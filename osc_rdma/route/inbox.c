#include "route/inbox.h"

#include <stdlib.h>

#include "core/defer.h"
#include "route/cross.h"

/* Each pass looks at the windows that had work last and at one more in turn, so that its cost
 * does not grow with the windows. */
enum {
    HOT_WINDOWS = 4
};

/* After this many passes with no work, only one pass in a few looks at all, so that idle windows
 * do not slow the program's messages. */
enum {
    PASSES_UNTIL_IDLE = 4096,
    IDLE_PERIOD = 8
};

struct rx_poller {
    rx_window *win;
    rx_inbox *inbox;
    struct rx_poller *previous, *next;
};

typedef struct rx_poller poller;

static struct {
    rx_mutex mutex;
    poller *turn; /* in a ring of all */
    poller *hot[HOT_WINDOWS];
    unsigned coldest;
    uint64_t quiet_passes; /* only the queue's runner touches this */
    bool queued;
} polling;

typedef struct {
    const rx_window *win;
    int origin;
} visit;

static rx_status serve_control(void *context, const rx_decoded *decoded, bool *stall)
{
    const visit *from = context;
    const rx_window *win = from->win;
    const rx_record *record = &decoded->record;
    *stall = false;
    if (record->kind == RX_RECORD_SIGNAL)
        return rx_state_serve_signal(win->state, win->size, record->bytes, record->offset);
    if (record->kind != RX_RECORD_PUSH && record->kind != RX_RECORD_PULL)
        return RX_ERR_MALFORMED;
    return rx_cross_copy(win->members[from->origin].pid, record->kind == RX_RECORD_PUSH,
                         win->exposed.base + record->offset, decoded->op.source.address,
                         record->bytes);
}

static void serve(const rx_window *win, rx_slot *slot, uint32_t word)
{
    visit from = {win, slot->origin};
    uint32_t used = slot->used, reply = slot->reply;
    rx_status status = RX_ERR_MALFORMED;
    if (used + reply <= RX_SLOT_CAPACITY && rx_window_has_rank(win, from.origin) &&
        rx_window_is_near(win, from.origin)) {
        rx_batch_reader reader = rx_slot_reader(slot, used, reply);
        status = rx_serve(&reader, &win->exposed, serve_control, &from);
    }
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

/* Returns whether anyone has wanted the owner. */
RX_INLINE bool poll(const poller *self)
{
    rx_inbox *inbox = self->inbox;
    bool wanted = false;
    for (int i = 0; i < RX_INBOX_SLOTS; i++) {
        rx_slot *slot = &inbox->slots[i];
        rx_prefetch_to_write(slot);
        uint32_t word = atomic_load_explicit(&slot->word, memory_order_acquire);
        if (word % RX_SLOT_ROUND != RX_SLOT_POSTED || !self->win->ready || !is_next(inbox, slot) ||
            !atomic_compare_exchange_strong(&slot->word, &word,
                                            rx_slot_with(word, RX_SLOT_CLAIMED)))
            continue;
        serve(self->win, slot, word);
        wanted = true;
    }
    if (!atomic_load_explicit(&inbox->absent, memory_order_relaxed))
        return wanted;
    atomic_store_explicit(&inbox->absent, false, memory_order_relaxed);
    return true;
}

static rx_work_state poll_windows(void *unused)
{
    (void)unused;
    if (++polling.quiet_passes > PASSES_UNTIL_IDLE && polling.quiet_passes % IDLE_PERIOD)
        return RX_WORK_IDLE;
    rx_lock(&polling.mutex);
    poller *extra = polling.turn;
    bool any = polling.queued = extra != NULL, busy = false;
    if (any)
        polling.turn = extra->next;
    for (int i = 0; i < HOT_WINDOWS; i++) {
        if (polling.hot[i])
            busy |= poll(polling.hot[i]);
        if (polling.hot[i] == extra)
            extra = NULL;
    }
    if (extra && poll(extra)) {
        polling.hot[polling.coldest++ % HOT_WINDOWS] = extra;
        busy = true;
    }
    rx_unlock(&polling.mutex);
    if (busy)
        polling.quiet_passes = 0;
    if (!any)
        return RX_WORK_DONE;
    return busy ? RX_WORK_BUSY : RX_WORK_IDLE;
}

rx_status rx_inbox_start(rx_window *win)
{
    poller *self = malloc(sizeof *self);
    if (!self)
        return RX_ERR_MEMORY;
    size_t place = (size_t)((unsigned char *)win->state - win->segment.memory);
    *self = (poller){win, rx_inbox_at(win, place / rx_state_size(win->size)), self, self};
    win->poller = self;

    rx_lock(&polling.mutex);
    if (polling.turn) {
        self->next = polling.turn;
        self->previous = polling.turn->previous;
        self->next->previous = self->previous->next = self;
    }
    polling.turn = self;
    rx_status status = polling.queued ? RX_OK : rx_defer(&polling, poll_windows, NULL, NULL);
    polling.queued = !status;
    rx_unlock(&polling.mutex);
    return status;
}

void rx_inbox_stop(rx_window *win)
{
    poller *self = win->poller;
    if (!self)
        return;
    rx_lock(&polling.mutex);
    self->next->previous = self->previous;
    self->previous->next = self->next;
    polling.turn = self->next == self ? NULL : self->next;
    for (int i = 0; i < HOT_WINDOWS; i++) {
        if (polling.hot[i] == self)
            polling.hot[i] = NULL;
    }
    bool last = !polling.turn;
    rx_unlock(&polling.mutex);
    free(self);
    win->poller = NULL;
    /* One more round lets the work end, in case the callback goes with this window. */
    for (int pass = 0; last && pass < IDLE_PERIOD; pass++)
        rx_defer_run();
}
