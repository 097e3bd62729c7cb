#include "route/batch/receive.h"

#include <stdlib.h>

#include "route/batch/envelope.h"
#include "route/peers.h"
#include "window/fault.h"
#include "window/table.h"

static rx_status serve_out_of_band(rx_window *win, const rx_header *header, const void *payload,
                                   size_t length)
{
    uint64_t delta;
    rx_count(&win->control_messages.unreceived, -1);
    if (length != sizeof delta)
        return RX_ERR_MALFORMED;
    memcpy(&delta, payload, sizeof delta);
    if (header->kind == RX_SIGNAL)
        return rx_state_serve_signal(win->memory.state, win->peer_slots, header->number, delta);
    win->memory.state->alarm = true;
    return RX_OK;
}

static void dispatch(rx_window *win, const void *message, size_t length)
{
    rx_header header;
    memcpy(&header, message, sizeof header);
    if (!rx_window_has_rank(win, header.source) || !rx_path_to(win, header.source)->route->receive)
        return;
    rx_header_trace(win, "from", header.source, &header, length - sizeof header);
    rx_status status = RX_ERR_MEMORY;
    if (header.kind >= RX_ALARM) {
        status = serve_out_of_band(win, &header, (const char *)message + sizeof header,
                                   length - sizeof header);
    } else {
        rx_peer *peer = rx_peer_at(win, header.source);
        if (peer)
            status = rx_link_of(peer)->route->receive(peer, &header, message, length);
    }
    if (status)
        rx_window_break(win, header.source, status);
}

/* A message from a rank that has finished set-up before this one, or one that the progress thread
 * has read for a window which it may not serve. */
typedef struct {
    rx_window *win;
    size_t length;
    unsigned char message[];
} early;

static rx_work_state dispatch_when_ready(void *argument)
{
    early *self = argument;
    if (!self->win->ready)
        return RX_WORK_IDLE;
    dispatch(self->win, self->message, self->length);
    free(self);
    return RX_WORK_DONE;
}

static void put_off(rx_window *win, const void *message, size_t length)
{
    early *self = malloc(sizeof *self + length);
    if (self) {
        *self = (early){win, length};
        memcpy(self->message, message, length);
    }
    if (!self || rx_defer_with(&win->admits_thread, win, dispatch_when_ready, self, free)) {
        free(self);
        rx_window_break(win, win->rank, RX_ERR_MEMORY);
    }
}

/* A message for a window that is gone is an unlock or a control message that nobody waits for. */
void rx_receive(const void *message, size_t length)
{
    rx_header header;
    if (length < sizeof header)
        return;
    memcpy(&header, message, sizeof header);
    rx_tally(&rx_arrivals, 1);
    rx_window *win = rx_windows_acquire(header.window);
    if (!win)
        return;
    rx_section_enter(RX_IN_CALLBACK);
    if (win->ready && (!rx_on_progress_thread() || win->admits_thread))
        dispatch(win, message, length);
    else
        put_off(win, message, length);
    rx_section_leave(RX_IN_CALLBACK);
    rx_windows_release(win);
}
