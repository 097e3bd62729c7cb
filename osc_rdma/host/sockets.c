#include "host/sockets.h"

#include <poll.h>
#include <stdlib.h>

#include "host/events.h"

static struct {
    struct pollfd *entries;
    size_t count, capacity;
} list;

static _Atomic int loop_flags; /* the host's, while the loop is ours; else 0 */

void rx_sockets_take_over(bool ours)
{
    if (ours)
        loop_flags = opal_progress_set_event_flag(0);
    else
        opal_progress_set_event_flag(atomic_exchange(&loop_flags, 0));
}

void rx_sockets_serve(void)
{
    static _Atomic bool running;
    int flags = atomic_load_explicit(&loop_flags, memory_order_relaxed);
    if (!flags || atomic_exchange(&running, true))
        return;
    opal_event_loop(opal_sync_event_base, flags);
    running = false;
}

static bool add(int descriptor, int wanted)
{
    if (list.count == list.capacity) {
        size_t capacity = 2 * list.capacity + 16;
        struct pollfd *entries = realloc(list.entries, capacity * sizeof *entries);
        if (!entries)
            return false;
        list.entries = entries;
        list.capacity = capacity;
    }
    list.entries[list.count++] = (struct pollfd){descriptor, (short)wanted, 0};
    return true;
}

#ifdef RX_EVENTS_ARE_VISIBLE
static int add_event(const struct event_base *base, const struct event *event, void *unused)
{
    (void)base;
    (void)unused;
    int kinds = event_get_events(event);
    int wanted = (kinds & EV_READ ? POLLIN : 0) | (kinds & EV_WRITE ? POLLOUT : 0);
    return wanted && !add(event_get_fd(event), wanted);
}

static bool add_events(void)
{
    return opal_sync_event_base && !event_base_foreach_event(opal_sync_event_base, add_event, NULL);
}
#else
static bool add_events(void)
{
    return false;
}
#endif

rx_sockets_state rx_sockets_await(int bell, int milliseconds)
{
    list.count = 0;
    int ready =
        add(bell, POLLIN) && add_events() ? poll(list.entries, list.count, milliseconds) : -1;
    if (ready < 0)
        return RX_SOCKETS_UNKNOWN;
    return ready ? RX_SOCKETS_READY : RX_SOCKETS_QUIET;
}

void rx_sockets_forget(void)
{
    free(list.entries);
    list.entries = NULL;
    list.capacity = 0;
}
