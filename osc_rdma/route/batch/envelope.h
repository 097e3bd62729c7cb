/* The header of every message that a carrier takes, whichever route sends it. */
#ifndef RX_ROUTE_BATCH_ENVELOPE_H
#define RX_ROUTE_BATCH_ENVELOPE_H

#include "route/batch/channel.h"

typedef enum {
    RX_REQUEST, /* see route/message/wire.h */
    RX_REPLY,
    RX_OFFER, /* see route/rdma/offer.h */
    RX_ANSWER,
    /* These two are in no stream, and are followed by a word: for a signal, what to add. */
    RX_ALARM,
    RX_SIGNAL
} rx_message_kind;

typedef struct rx_header {
    uint32_t window; /* the receiver's id for it */
    int32_t source;
    uint32_t number; /* in its stream; for a signal, the state word */
    union {
        uint32_t served; /* of a reply or a request: how many of the receiver's are done */
        uint32_t place;  /* of an answer */
    };
    uint32_t reply; /* the bytes that a batch fetches */
    uint8_t kind;
    union {
        uint8_t server;  /* of a reply: an rx_server */
        uint8_t replies; /* of a request: the low bits of how many go with its `served` */
    };
    union {
        uint8_t wants_reply; /* of a request, even if it fetches nothing */
        uint8_t updates;     /* of an offer: it has accumulates */
        uint8_t declined;    /* of an answer */
    };
    union {
        uint8_t status;     /* of a reply or an answer */
        uint8_t generation; /* of an offer */
    };
} rx_header;

_Static_assert(RX_SEND_HEADROOM + sizeof(rx_header) == RX_CHANNEL_HEADROOM,
               "a batch follows its header");

RX_INLINE void rx_header_trace(const rx_window *win, const char *way, int rank,
                               const rx_header *header, size_t length)
{
    static const char *const kinds[] = {"request", "reply", "offer", "answer", "alarm", "signal"};
    RX_TRACE(RX_LOG_TRANSPORT, win, "%s %u %s rank %d: %zu bytes, fetches %u, served %u, status %u",
             kinds[header->kind % RX_COUNT_OF(kinds)], header->number, way, rank, length,
             header->reply, header->served, header->status);
}

/* Takes a packet that has `length` bytes after its headroom. `unsent` is from rx_connection_count.
 */
RX_INLINE void rx_envelope_send(rx_unsent *unsent, rx_header header, unsigned char *packet,
                                size_t length)
{
    const rx_connection *connection = rx_connection_of(unsent);
    const rx_window *win = connection->owner;
    header.window = connection->window;
    header.source = win->rank;
    rx_header_trace(win, "to", connection->rank, &header, length);
    memcpy(packet + RX_SEND_HEADROOM, &header, sizeof header);
    rx_connection_send(unsent, packet, sizeof header + length);
}

#endif
