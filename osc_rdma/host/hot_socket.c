#include "host/hot_socket.h"

#include "host/events.h"
#include "host/vigil.h"

#ifdef RX_EVENTS_ARE_VISIBLE

enum {
    STREAK = 4,       /* messages in a row that make a socket hot */
    READS = 16,       /* in one pass of a wait */
    EMPTY_LOOKS = 128 /* after which it is cold again */
};

/* Apart from those that tending uses, only the thread that runs the loop touches these. They
 * are atomic because the host's lock on the loop is nothing that a race detector can see. */
static struct {
    _Atomic unsigned streak;
    _Atomic bool assigned;
    const struct event *_Atomic socket; /* the host's */
    _Atomic unsigned empty_looks;
    _Atomic bool heard;
    rx_vigil vigil;
    struct event reader;
} hot;

/* The host stops listening to a socket that it closes. */
static void read_socket(evutil_socket_t unused, short kinds, void *argument)
{
    (void)unused;
    (void)kinds;
    (void)argument;
    const struct event *socket = hot.socket;
    hot.heard = false;
    unsigned reads = rx_vigil_enter(&hot.vigil) ? READS : 0;
    for (unsigned i = 0;
         i < reads && !hot.heard && hot.streak && event_pending(socket, EV_READ, NULL); i++)
        event_get_callback(socket)(event_get_fd(socket), EV_READ, event_get_callback_arg(socket));
    hot.empty_looks += hot.heard ? 0 : reads + 1;
    if (hot.empty_looks >= EMPTY_LOOKS)
        hot.streak = 0;
}

void rx_hot_socket_note(void)
{
    /* There is none if btl/tcp has a thread and a loop of its own. */
    const struct event *running = event_base_get_running_event(opal_sync_event_base);
    if (!running)
        return;
    atomic_store_explicit(&hot.heard, true, memory_order_relaxed);
    atomic_store_explicit(&hot.empty_looks, 0, memory_order_relaxed);
    /* The loop would poll once more before a waiter could see the message. What else is ready stays
     * first in line for its next pass. */
    if (hot.streak >= STREAK)
        event_base_loopbreak(opal_sync_event_base);
    if (running == &hot.reader)
        return;
    if (!hot.assigned)
        hot.assigned = !event_assign(&hot.reader, opal_sync_event_base, -1, 0, read_socket, NULL);
    hot.streak = (atomic_exchange(&hot.socket, running) == running ? hot.streak : 0) + 1;
}

void rx_hot_socket_tend(void)
{
    if (hot.streak < STREAK || !hot.assigned)
        return;
    event_active(&hot.reader, EV_READ, 1);
    rx_vigil_leave(&hot.vigil);
}

void rx_hot_socket_rest(void)
{
    hot.streak = 0;
}

/* This also waits for a reader on another thread. */
void rx_hot_socket_cool(void)
{
    rx_hot_socket_rest();
    if (hot.assigned)
        event_del(&hot.reader);
}

void rx_hot_socket_forget(void)
{
    rx_hot_socket_cool();
    hot.assigned = false;
}

#else

void rx_hot_socket_note(void)
{
}

void rx_hot_socket_tend(void)
{
}

void rx_hot_socket_rest(void)
{
}

void rx_hot_socket_cool(void)
{
}

void rx_hot_socket_forget(void)
{
}

#endif
