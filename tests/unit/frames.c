/* Frames come out as they went in, however the stream is cut. tests/fuzz/frames.c has bad ones. */
#include "net/tcp/frames.h"

#include <stdlib.h>
#include <string.h>

#include "core/wire/packet.h"
#include "unit/check.h"

enum {
    FRAMES = 12,
    LONGEST = 200000,
    LONGEST_MESSAGE = RX_PACKET_BYTES - 8
};

static struct {
    rx_frame frame;
    const unsigned char *bytes; /* in the stream */
    unsigned char *landed;
} sent[FRAMES];
static int taken;

/* Whatever comes later must find a put in place. */
static void check_puts(void)
{
    for (int i = 0; i < taken; i++) {
        if (sent[i].frame.kind == RX_FRAME_PUT)
            CHECK_BYTES(sent[i].landed, sent[i].bytes, sent[i].frame.bytes);
    }
}

static void receive(const void *message, size_t length)
{
    check_puts();
    CHECK(taken < FRAMES && sent[taken].frame.kind == RX_FRAME_MESSAGE);
    CHECK_EQUAL(rx_address(message) % 8, 0);
    CHECK_EQUAL(length, sent[taken].frame.bytes);
    CHECK_BYTES(message, sent[taken++].bytes, length);
}

static void *place(uint64_t address, uint64_t bytes)
{
    CHECK(taken < FRAMES && address == sent[taken].frame.address);
    return sent[taken++].landed = zeroed(bytes + !bytes);
}

static const rx_frame_handlers handlers = {receive, place};

static rx_status feed(rx_frame_reader *reader, const unsigned char *bytes, size_t length)
{
    uint64_t longest = one_in(2) ? 40 : LONGEST;
    for (rx_status status; length;) {
        struct iovec room = rx_frames_room(reader);
        CHECK(room.iov_len > 0);
        size_t part = rx_min(rx_min(room.iov_len, length), random_below(longest));
        memcpy(room.iov_base, bytes, part);
        if ((status = rx_frames_take(reader, part, &handlers)))
            return status;
        bytes += part;
        length -= part;
    }
    return RX_OK;
}

static void any_cut_gives_the_same(void)
{
    unsigned char *stream = random_bytes((FRAMES + 1) * (LONGEST + sizeof(rx_frame)));
    unsigned char *end = stream;
    for (int i = 0; i < FRAMES; i++) {
        rx_frame frame = {one_in(3) ? RX_FRAME_PUT : RX_FRAME_MESSAGE,
                          (uint32_t)random_below(one_in(4) ? LONGEST : 50), random_bits()};
        if (frame.kind == RX_FRAME_MESSAGE)
            frame.bytes = (uint32_t)rx_min(frame.bytes, LONGEST_MESSAGE);
        end = mempcpy(end, &frame, rx_frame_header_bytes(frame.kind));
        sent[i].frame = frame;
        sent[i].bytes = end;
        sent[i].landed = NULL;
        end += frame.bytes;
    }
    rx_frame_reader reader = {0};
    taken = 0;
    CHECK_EQUAL(feed(&reader, stream, (size_t)(end - stream)), RX_OK);
    CHECK_EQUAL(taken, FRAMES);
    CHECK(!reader.buffer && !reader.has_ended);
    check_puts();
    const rx_frame bye = {.kind = RX_FRAME_BYE};
    CHECK_EQUAL(feed(&reader, (const void *)&bye, rx_frame_header_bytes(bye.kind)), RX_OK);
    CHECK(reader.has_ended);
    for (int i = 0; i < FRAMES; i++)
        free(sent[i].landed);
    free(stream);
}

static void bad_headers_are_refused(void)
{
    const rx_frame bad[] = {{0, 0, 0},
                            {RX_FRAME_BYE + 1, 0, 0},
                            {RX_FRAME_BYE, 1, 0},
                            {RX_FRAME_MESSAGE, LONGEST_MESSAGE + 1, 0}};
    for (size_t i = 0; i < RX_COUNT_OF(bad); i++) {
        rx_frame_reader reader = {0};
        CHECK_EQUAL(feed(&reader, (const void *)&bad[i], sizeof *bad), RX_ERR_MALFORMED);
        rx_frames_clear(&reader);
    }
}

int main(void)
{
    REPEAT(any_cut_gives_the_same, 200);
    RUN(bad_headers_are_refused);
    rx_packet_trim();
    return passed();
}
