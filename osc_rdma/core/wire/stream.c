#include "core/wire/stream.h"

#include <stdlib.h>
#include <string.h>

struct rx_parked {
    struct rx_parked *next;
    uint32_t number;
    size_t length;
    unsigned char message[];
};

static rx_status park(rx_stream *stream, uint32_t number, const void *message, size_t length)
{
    struct rx_parked **link = &stream->first;
    if (stream->first && !rx_reached(stream->last->number, number))
        link = &stream->last->next;
    while (*link && !rx_reached((*link)->number, number))
        link = &(*link)->next;
    if (*link && (*link)->number == number)
        return RX_ERR_MALFORMED;

    struct rx_parked *parked = malloc(sizeof *parked + length);
    if (!parked)
        return RX_ERR_MEMORY;
    *parked = (struct rx_parked){*link, number, length};
    memcpy(parked->message, message, length);
    if (!*link)
        stream->last = parked;
    *link = parked;
    return RX_OK;
}

/* Called and returns with the mutex held. */
static bool consume(rx_stream *stream, const void *message, size_t length)
{
    RX_ASSERT(!stream->busy);
    stream->busy = true;
    rx_mutex_leave(&stream->mutex);
    bool consumed = stream->consume(stream->context, message, length);
    rx_mutex_enter(&stream->mutex);
    stream->busy = false;
    stream->stalled = !consumed;
    stream->expected += consumed;
    return consumed;
}

static void drain(rx_stream *stream)
{
    while (stream->first && stream->first->number == stream->expected) {
        struct rx_parked *parked = stream->first;
        if (!consume(stream, parked->message, parked->length))
            return;
        stream->first = parked->next;
        free(parked);
    }
}

rx_status rx_stream_push(rx_stream *stream, uint32_t number, const void *message, size_t length)
{
    rx_status status = RX_OK;
    rx_mutex_enter(&stream->mutex);
    bool next = number == stream->expected;
    if (!rx_reached(number, stream->expected) || (next && (stream->busy || stream->stalled)))
        status = RX_ERR_MALFORMED;
    else if (next && consume(stream, message, length))
        drain(stream);
    else
        status = park(stream, number, message, length);
    rx_mutex_leave(&stream->mutex);
    return status;
}

bool rx_stream_resume(rx_stream *stream)
{
    rx_mutex_enter(&stream->mutex);
    if (!stream->busy)
        drain(stream);
    bool running = !stream->busy && !stream->stalled;
    rx_mutex_leave(&stream->mutex);
    return running;
}

void rx_stream_clear(rx_stream *stream)
{
    while (stream->first) {
        struct rx_parked *parked = stream->first;
        stream->first = parked->next;
        free(parked);
    }
}
