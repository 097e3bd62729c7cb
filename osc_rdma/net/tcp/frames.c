#include "net/tcp/frames.h"

#include <string.h>

#include "core/debug.h"
#include "core/wire/packet.h"

/* How far a read goes beyond the current frame. What it gets of a put has to be copied. */
enum {
    READ_AHEAD = 16 * 1024
};

/* False if the header is not all there. */
static bool read_header(const unsigned char *bytes, size_t length, rx_frame *frame)
{
    *frame = (rx_frame){0};
    if (length < rx_frame_header_bytes(RX_FRAME_MESSAGE))
        return false;
    memcpy(frame, bytes, rx_frame_header_bytes(RX_FRAME_MESSAGE));
    if (frame->kind == RX_FRAME_PUT && length >= sizeof *frame)
        memcpy(frame, bytes, sizeof *frame);
    return length >= rx_frame_header_bytes(frame->kind);
}

struct iovec rx_frames_room(rx_frame_reader *self)
{
    if (self->landing.iov_len)
        return self->landing;
    if (!self->buffer && !(self->buffer = rx_packet_new()))
        return (struct iovec){NULL, 0};
    rx_frame frame;
    size_t end = self->filled;
    if (read_header(self->buffer, self->filled, &frame))
        end = rx_frame_header_bytes(frame.kind) + frame.bytes;
    RX_ASSERT(end >= self->filled && self->filled < RX_PACKET_BYTES);
    return (struct iovec){self->buffer + self->filled,
                          rx_min(end + READ_AHEAD, RX_PACKET_BYTES) - self->filled};
}

/* Sets `*used` to 0 unless the frame can be taken. */
static rx_status take_frame(rx_frame_reader *self, const unsigned char *bytes, size_t length,
                            const rx_frame_handlers *handlers, size_t *used)
{
    rx_frame frame;
    *used = 0;
    if (!read_header(bytes, length, &frame))
        return RX_OK;
    size_t header = rx_frame_header_bytes(frame.kind), body = rx_min(length - header, frame.bytes);
    if (frame.kind == RX_FRAME_PUT) {
        void *place = handlers->place(frame.address, frame.bytes);
        if (!place)
            return RX_ERR_MALFORMED;
        self->landing = (struct iovec){mempcpy(place, bytes + header, body), frame.bytes - body};
    } else if (frame.kind == RX_FRAME_MESSAGE && frame.bytes <= RX_PACKET_BYTES - header) {
        if (body < frame.bytes)
            return RX_OK;
        handlers->receive(bytes + header, body);
    } else if (frame.kind == RX_FRAME_BYE && !frame.bytes) {
        self->has_ended = true;
    } else {
        return RX_ERR_MALFORMED;
    }
    *used = header + body;
    return RX_OK;
}

static void drop_front(rx_frame_reader *self, size_t *start)
{
    self->filled -= *start;
    if (*start && self->filled)
        memmove(self->buffer, self->buffer + *start, self->filled);
    *start = 0;
}

rx_status rx_frames_take(rx_frame_reader *self, size_t bytes, const rx_frame_handlers *handlers)
{
    RX_ASSERT(!self->landing.iov_len || bytes <= self->landing.iov_len);
    if (self->landing.iov_len) {
        self->landing =
            (struct iovec){(char *)self->landing.iov_base + bytes, self->landing.iov_len - bytes};
        return RX_OK;
    }
    self->filled += bytes;
    size_t start = 0;
    for (size_t used = bytes; used && start < self->filled; start += used) {
        if (start % sizeof(uint64_t)) /* a message is aligned */
            drop_front(self, &start);
        rx_status status =
            take_frame(self, self->buffer + start, self->filled - start, handlers, &used);
        if (status)
            return status;
    }
    drop_front(self, &start);
    if (!self->filled) {
        rx_packet_free(self->buffer);
        self->buffer = NULL;
    }
    return RX_OK;
}

void rx_frames_clear(rx_frame_reader *self)
{
    rx_packet_free(self->buffer);
    *self = (rx_frame_reader){0};
}
