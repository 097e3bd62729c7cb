#include "core/defer.h"

#include <stdlib.h>

#include "core/mutex.h"

typedef struct item {
    struct item *next;
    const void *owner;
    rx_work *work; /* NULL once cancelled */
    void *argument;
    void (*discard)(void *);
} item;

/* New items wait in `fresh`, under `mutex`, until the thread that holds `running` moves them to
 * `active`, which only that thread touches. */
static struct {
    rx_word length;
    _Atomic bool running;
    rx_mutex mutex;
    item *_Atomic fresh;
    item *spare;
    item *active;
} queue;

rx_word rx_defer_calls;

static _Thread_local bool running_here;

rx_status rx_defer(const void *owner, rx_work *work, void *argument, void (*discard)(void *))
{
    rx_mutex_enter(&queue.mutex);
    item *added = queue.spare;
    if (added)
        queue.spare = added->next;
    else
        added = malloc(sizeof *added);
    if (added) {
        *added = (item){queue.fresh, owner, work, argument, discard};
        atomic_store_explicit(&queue.fresh, added, memory_order_relaxed);
        rx_count(&queue.length, 1);
    }
    rx_mutex_leave(&queue.mutex);
    return added ? RX_OK : RX_ERR_MEMORY;
}

static bool enter(void)
{
    if (atomic_load_explicit(&queue.running, memory_order_relaxed))
        return false;
    if (!rx_threaded) {
        atomic_store_explicit(&queue.running, true, memory_order_relaxed);
        return true;
    }
    if (atomic_exchange_explicit(&queue.running, true, memory_order_acquire))
        return false;
    running_here = true;
    return true;
}

static void leave(void)
{
    if (rx_threaded)
        running_here = false;
    atomic_store_explicit(&queue.running, false, memory_order_release);
}

/* Appends the fresh items to `*tail`, oldest first. */
static void admit(item **tail)
{
    rx_mutex_enter(&queue.mutex);
    for (item *node = queue.fresh, *next; node; node = next) {
        next = node->next;
        node->next = *tail;
        *tail = node;
    }
    atomic_store_explicit(&queue.fresh, NULL, memory_order_relaxed);
    rx_mutex_leave(&queue.mutex);
}

static void admit_at_end(void)
{
    item **tail = &queue.active;
    while (*tail)
        tail = &(*tail)->next;
    admit(tail);
}

static void retire(item **link)
{
    item *node = *link;
    *link = node->next;
    rx_mutex_enter(&queue.mutex);
    node->next = queue.spare;
    queue.spare = node;
    rx_count(&queue.length, -1);
    rx_mutex_leave(&queue.mutex);
}

/* Removes cancelled items. Only for when no item is running. */
static void sweep(void)
{
    for (item **link = &queue.active; *link;) {
        if ((*link)->work) {
            link = &(*link)->next;
            continue;
        }
        if ((*link)->discard)
            (*link)->discard((*link)->argument);
        retire(link);
    }
}

int rx_defer_run(void)
{
    if (!atomic_load_explicit(&queue.length, memory_order_relaxed) || !enter())
        return 0;
    if (atomic_load_explicit(&queue.fresh, memory_order_relaxed))
        admit_at_end();

    rx_section_enter(RX_IN_CALLBACK);
    rx_tally(&rx_defer_calls, atomic_load_explicit(&queue.length, memory_order_relaxed));
    int events = 0;
    bool cancelled = false;
    for (item **link = &queue.active; *link;) {
        item *node = *link;
        cancelled |= !node->work;
        rx_work_state state = node->work ? node->work(node->argument) : RX_WORK_IDLE;
        events += state != RX_WORK_IDLE;
        if (state == RX_WORK_DONE)
            retire(link);
        else
            link = &node->next;
    }
    if (cancelled)
        sweep();
    rx_section_leave(RX_IN_CALLBACK);
    leave();
    return events;
}

void rx_defer_cancel(const void *owner)
{
    bool nested = rx_threaded ? running_here : atomic_load(&queue.running);
    for (unsigned spins = 0; !nested && !enter();)
        rx_relax(&spins);
    admit_at_end();
    for (item *node = queue.active; node; node = node->next) {
        if (node->owner == owner)
            node->work = NULL;
    }
    if (!nested) {
        sweep();
        leave();
    }
}

void rx_defer_trim(void)
{
    rx_mutex_enter(&queue.mutex);
    while (queue.spare) {
        item *node = queue.spare;
        queue.spare = node->next;
        free(node);
    }
    rx_mutex_leave(&queue.mutex);
}
