#include "progress/defer.h"

#include <stdlib.h>

#include "core/part.h"
#include "core/threads/biased.h"

typedef struct item {
    struct item *next;
    rx_permit *permit;
    const void *owner;
    rx_work *work; /* NULL once cancelled */
    void *argument;
    void (*discard)(void *);
} item;

typedef struct {
    void (*run)(void *argument);
    void *argument;
} blocking_work;

/* New items wait in `fresh`, under `mutex`, until the thread that holds `running` moves them to
 * `active`. Only that thread touches `active` and the fields after it. Spare items are a list of
 * our own, since Open MPI's free lists are not safe for the progress thread in a program without
 * threads. */
static struct {
    rx_word length;
    _Atomic bool running;
    rx_mutex mutex;
    item *_Atomic fresh;
    item *spare;
    item *active;
    item *first_parked, *last_parked;
    blocking_work *blocking_work; /* where this pass takes one, or NULL */
} queue;

rx_word rx_defer_calls;
int rx_only_bars;
_Thread_local int rx_thread_bars;

static _Thread_local bool running_here;

rx_status rx_defer_with(rx_permit *permit, const void *owner, rx_work *work, void *argument,
                        void (*discard)(void *))
{
    RX_ASSERT(rx_biased_is_held());
    rx_mutex_enter(&queue.mutex);
    item *added = queue.spare;
    if (added)
        queue.spare = added->next;
    else
        added = malloc(sizeof *added);
    if (added) {
        *added = (item){queue.fresh, permit, owner, work, argument, discard};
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

static item **end_of_active(void)
{
    item **tail = &queue.active;
    while (*tail)
        tail = &(*tail)->next;
    return tail;
}

static void park(item **link)
{
    item *node = *link;
    *link = node->next;
    node->next = NULL;
    *(queue.first_parked ? &queue.last_parked->next : &queue.first_parked) = node;
    queue.last_parked = node;
}

static void unpark_first(void)
{
    item *node = queue.first_parked;
    queue.first_parked = node->next;
    node->next = queue.active;
    queue.active = node;
}

static void unpark_all(void)
{
    *end_of_active() = queue.first_parked;
    queue.first_parked = NULL;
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

static int run_pass(blocking_work *asked, bool needs_permit)
{
    RX_ASSERT(rx_biased_is_held());
    if (!atomic_load_explicit(&queue.length, memory_order_relaxed) || !enter())
        return 0;
    if (atomic_load_explicit(&queue.fresh, memory_order_relaxed))
        admit(end_of_active());
    if (needs_permit)
        unpark_all();
    else if (queue.first_parked)
        unpark_first();
    queue.blocking_work = asked;

    rx_section_enter(RX_IN_CALLBACK);
    int events = 0;
    bool cancelled = false;
    for (item **link = &queue.active; *link;) {
        item *node = *link;
        cancelled |= !node->work && !needs_permit;
        bool runs = node->work && (!needs_permit || rx_permits(node->permit));
        rx_work_state state = runs ? node->work(node->argument) : RX_WORK_IDLE;
        rx_tally(&rx_defer_calls, 1);
        events += state == RX_WORK_DONE || state == RX_WORK_BUSY;
        if (state == RX_WORK_DONE)
            retire(link);
        else if (state == RX_WORK_PARKED)
            park(link);
        else
            link = &node->next;
    }
    if (cancelled)
        sweep();
    queue.blocking_work = NULL;
    rx_section_leave(RX_IN_CALLBACK);
    leave();
    return events;
}

int rx_defer_run(void)
{
    return run_pass(NULL, false);
}

int rx_defer_run_permitted(void)
{
    return run_pass(NULL, true);
}

int rx_defer_run_with_blocking_work(void)
{
    blocking_work asked = {NULL, NULL};
    int events = run_pass(&asked, false);
    if (RX_LIKELY(!asked.run))
        return events;
    asked.run(asked.argument);
    return events + 1;
}

bool rx_defer_blocking_work(void (*run)(void *argument), void *argument)
{
    if (!queue.blocking_work || rx_defer_bar_blocking_work(0))
        return false;
    *queue.blocking_work = (blocking_work){run, argument};
    queue.blocking_work = NULL;
    return true;
}

void rx_defer_cancel(const void *owner)
{
    bool nested = rx_threaded ? running_here : atomic_load(&queue.running);
    for (unsigned spins = 0; !nested && !enter();)
        rx_relax(&spins);
    unpark_all();
    admit(end_of_active());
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

RX_PART(RX_STAGE_SPARES, NULL, rx_defer_trim);
