#include "host/hot_socket.h"

#include "core/mutex.h"
#include "host/events.h"

#ifdef RX_EVENTS_ARE_VISIBLE

enum {
    STREAK = 4,      /* messages in a row that make a socket hot */
    READS = 16,      /* in one pass */
    EMPTY_PASSES = 8 /* after which it is cold again */
};

/* Only without threads. */
static struct {
    const struct event *socket; /* the host's */
    unsigned streak, empty_passes;
    bool assigned, reading, heard;
    struct event reader;
} hot;

static void read_socket(evutil_socket_t unused, short kinds, void *argument)
{
    (void)unused;
    (void)kinds;
    (void)argument;
    hot.reading = true;
    hot.heard = false;
    /* The host stops listening to a socket that it closes. */
    for (int i = 0;
         i < READS && !hot.heard && hot.streak && event_pending(hot.socket, EV_READ, NULL); i++)
        event_get_callback(hot.socket)(event_get_fd(hot.socket), EV_READ,
                                       event_get_callback_arg(hot.socket));
    hot.reading = false;
    if (!hot.heard && ++hot.empty_passes >= EMPTY_PASSES)
        hot.streak = 0;
}

void rx_hot_socket_note(void)
{
    if (rx_threaded)
        return;
    hot.heard = true;
    hot.empty_passes = 0;
    if (hot.reading)
        return;
    const struct event *running = event_base_get_running_event(opal_sync_event_base);
    bool reads = running && event_get_events(running) & EV_READ;
    hot.streak = reads ? (running == hot.socket ? hot.streak : 0) + 1 : 0;
    hot.socket = running;
}

void rx_hot_socket_tend(void)
{
    if (hot.streak < STREAK || rx_threaded)
        return;
    if (!hot.assigned)
        hot.assigned = !event_assign(&hot.reader, opal_sync_event_base, -1, 0, read_socket, NULL);
    event_active(&hot.reader, EV_READ, 1);
}

void rx_hot_socket_forget(void)
{
    if (!hot.streak && !hot.assigned)
        return;
    if (hot.assigned)
        event_del(&hot.reader);
    hot.assigned = false;
    hot.streak = 0;
}

#else

void rx_hot_socket_note(void)
{
}

void rx_hot_socket_tend(void)
{
}

void rx_hot_socket_forget(void)
{
}

#endif
