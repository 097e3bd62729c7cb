/* What the two ends of the message route share.
 *
 * Between two ranks of a window, requests and replies run in separate numbered streams, so that a
 * request that waits for a lock or a post holds up no reply. A request is a batch. A reply says how
 * many requests have been served, and carries the fetched bytes of the last of them. A request has
 * that count for the other direction, so ranks that both send need no replies for credit. Alarms
 * and signals that follow no operation are in neither stream, so that nothing holds them up. */
#ifndef RX_ROUTE_MESSAGE_WIRE_H
#define RX_ROUTE_MESSAGE_WIRE_H

#include "core/threads/lockword.h"
#include "core/wire/stream.h"
#include "route/batch/envelope.h"

/* An origin has at most this many unfinished requests at a target. It asks for a reply at half of
 * that, in time to keep going. */
enum {
    RX_CREDITS = 32
};

typedef struct {
    _Alignas(uint64_t) uint32_t served;
    uint32_t replies;
} rx_service_counts;

/* The target's side. Only the consumer of the request stream touches it, but for the counts. Those
 * are stored with release once a request is done, and any sender loads them with acquire. */
typedef struct {
    _Atomic rx_service_counts counts;
    /* How far a stalled request has got. */
    unsigned char *packet;
    uint32_t consumed, fetched;
    rx_status status;
    bool signal_follows; /* the reply to this request */

    rx_layout_table *table;
    rx_lock_attempt attempt;
    uint64_t holder; /* what the peer has added to our lock word */
    uint64_t starts; /* of the peer's, that have met their posts */
} rx_service;

typedef struct {
    rx_channel channel;
    rx_connection connection; /* the wire outlives its peer while this has unsent messages */
    rx_patience patience;     /* under the channel's mutex, as are the next two */
    uint8_t replies_taken;    /* the low bits of their count */
    uint64_t under_way;       /* bytes, since all requests were last finished */
    rx_word puts;             /* until this goal, a put in the stream may still read its source */
    rx_word posts;            /* ours for the peer; added to after the program's stores */
    rx_word awaited_post;     /* the count of those that the peer's latest start needs */
    rx_stream requests, replies;
    rx_service service;
    /* A signal that waits for replies to leave. The consumer fills it in while it is not held, and
     * the flag is cleared once it has been given. */
    struct {
        _Atomic bool held;
        uint32_t word;
        uint64_t delta;
        rx_pending_mark replies; /* those that were unsent when it was held */
    } signal;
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

#endif
