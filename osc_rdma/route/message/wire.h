/* What the two ends of the message route share.
 *
 * Between two ranks of a window, requests and replies run in separate numbered streams, so that a
 * request that waits for a lock holds up no reply. A request is a batch. A reply says how many
 * requests have been served, and carries the fetched bytes of the last of them. Alarms and signals
 * that follow no operation are in neither stream, so that nothing holds them up. */
#ifndef RX_ROUTE_MESSAGE_WIRE_H
#define RX_ROUTE_MESSAGE_WIRE_H

#include "core/lockword.h"
#include "core/stream.h"
#include "route/batch/channel.h"

typedef enum {
    RX_REQUEST,
    RX_REPLY,
    RX_ALARM,
    RX_SIGNAL /* followed by what to add */
} rx_message_kind;

typedef struct {
    uint32_t window; /* the receiver's id for it */
    int32_t source;
    uint32_t number; /* in its stream; for a signal, the state word */
    uint32_t served; /* replies only */
    uint32_t reply;  /* the bytes that a request fetches */
    uint16_t kind;
    uint8_t wants_reply; /* even if it fetches nothing */
    uint8_t status;
} rx_header;

_Static_assert(RX_SEND_HEADROOM + sizeof(rx_header) == RX_CHANNEL_HEADROOM,
               "a batch follows its header");

/* An origin has at most this many unanswered requests at a target, which answers unasked in time
 * to keep it going. */
enum {
    RX_CREDITS = 32,
    RX_UNANSWERED = RX_CREDITS / 2
};

/* The target's side. Only the consumer of the request stream touches it. */
typedef struct {
    uint32_t replies, unanswered;
    /* How far a stalled request has got. */
    unsigned char *packet;
    uint32_t consumed, fetched;
    rx_status status;
    rx_lock_attempt attempt;
    uint64_t holder; /* what the peer has added to our lock word */
} rx_service;

typedef struct {
    rx_channel channel;
    rx_connection connection; /* the wire outlives its peer while this has unsent messages */
    uint64_t asked; /* the count of requests that replies are sure to reach; under the mutex */
    rx_word puts;   /* until this goal, a put in the stream may still read its source */
    rx_stream requests, replies;
    rx_service service;
    _Atomic bool resuming;
} rx_wire;

RX_INLINE rx_wire *rx_wire_of(const rx_peer *peer)
{
    return rx_link_of(peer)->channel;
}

RX_INLINE rx_window *rx_wire_window(const rx_wire *wire)
{
    return wire->connection.owner;
}

RX_INLINE void rx_header_trace(const rx_window *win, const char *way, int rank,
                               const rx_header *header, size_t length)
{
    static const char *const kinds[] = {"request", "reply", "alarm", "signal"};
    RX_TRACE(RX_LOG_TRANSPORT, win, "%s %u %s rank %d: %zu bytes, fetches %u, served %u, status %u",
             kinds[header->kind % RX_COUNT_OF(kinds)], header->number, way, rank, length,
             header->reply, header->served, header->status);
}

/* Takes a packet that has `length` bytes after its headroom. */
RX_INLINE void rx_wire_send(rx_wire *wire, rx_header header, unsigned char *packet, size_t length)
{
    const rx_window *win = rx_wire_window(wire);
    header.window = win->members[wire->connection.rank].id;
    header.source = win->rank;
    rx_header_trace(win, "to", wire->connection.rank, &header, length);
    memcpy(packet + RX_SEND_HEADROOM, &header, sizeof header);
    rx_connection_send(&wire->connection, packet, sizeof header + length);
}

#endif
