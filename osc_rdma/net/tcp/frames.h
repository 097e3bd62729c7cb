/* What a proven connection carries: frames, each a header and its bytes. It knows no socket, so
 * that it can be fuzzed. */
#ifndef RX_NET_TCP_FRAMES_H
#define RX_NET_TCP_FRAMES_H

#include <sys/uio.h>

#include "core/base.h"

typedef enum {
    RX_FRAME_MESSAGE = 1,
    RX_FRAME_PUT, /* its bytes land in place */
    RX_FRAME_BYE  /* the sender's MPI has ended, so the end of the stream is no loss */
} rx_frame_kind;

/* Only a put's header includes the address. */
typedef struct {
    uint32_t kind, bytes;
    uint64_t address;
} rx_frame;

RX_INLINE size_t rx_frame_header_bytes(uint32_t kind)
{
    return kind == RX_FRAME_PUT ? sizeof(rx_frame) : offsetof(rx_frame, address);
}

typedef struct {
    void (*receive)(const void *message, size_t length);
    void *(*place)(uint64_t address, uint64_t bytes); /* of a put; NULL refuses it */
} rx_frame_handlers;

/* All zeros is the start of a stream. Between frames it holds no memory. */
typedef struct {
    unsigned char *buffer; /* a packet */
    size_t filled;
    struct iovec landing; /* the rest of a put */
    bool has_ended;
} rx_frame_reader;

/* Where the next bytes of the stream go. It has no length if memory has run out. */
struct iovec rx_frames_room(rx_frame_reader *self);

/* Called after so many bytes, perhaps none, have come into the room. After an error the reader can
 * only be cleared. */
rx_status rx_frames_take(rx_frame_reader *self, size_t bytes, const rx_frame_handlers *handlers);

void rx_frames_clear(rx_frame_reader *self);

#endif
