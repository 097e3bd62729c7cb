/* Offers: batches that their target applies if it is inside MPI, and that their origin takes back
 * and carries out by RDMA if it is not. tests/protocols/offer.pml is the model.
 *
 * Offers are numbered, and the target answers each, in order. Number 0 is an empty greeting. Its
 * answer gives the origin a place in the target's state, with two bytes that decide who applies an
 * offer. Neither side needs an atomic:
 *
 *   target   stores the offer's number + 1 in `claimed`, fences, and loads `term`. It applies the
 *            offer if that is the offer's own term, and otherwise declines it.
 *   origin   puts the next `term`, waits until that has landed, and gets `claimed`. What lies
 * beyond is the origin's. For the rest, the target is inside MPI and its answer is on the way.
 *
 * An origin that has taken offers back makes no more until all are answered. So declined offers are
 * always the last, which keeps accumulates in order, and a byte is enough for either count.
 *
 * Memory order: each side's write is complete before its read begins, so one sees the other. */
#ifndef RX_ROUTE_RDMA_OFFER_H
#define RX_ROUTE_RDMA_OFFER_H

#include "core/stream.h"
#include "route/batch/envelope.h"

enum {
    RX_OFFER_CREDITS = 8, /* the most that are unsettled */
    RX_NO_PLACE = RX_MOST_LANES
};

typedef struct {
    rx_batch batch; /* its packet is kept, in case we have to carry it out */
    rx_effort effort;
    bool ours; /* the target has declined it, or will */
} rx_sent_offer;

/* Both directions between this rank and a peer. */
typedef struct rx_offers {
    rx_channel channel;
    rx_connection connection; /* this outlives its peer while it has unsent messages */
    bool same_network;        /* the carrier's is the RMA network */

    /* The origin's side, changed under the channel's mutex. */
    rx_word offered, answered;
    uint64_t settled; /* carried out, by either side */
    rx_sent_offer sent[RX_OFFER_CREDITS];
    uint32_t place;
    uint8_t term;
    _Atomic bool lapsed; /* the peer has left us waiting, and has not answered since */
    bool taking_back;    /* one thread is */
    struct {
        uint64_t answered, since, nanoseconds;
        unsigned looks;
    } patience;
    /* What has gone straight since the last flush, and what in offers: see route/rdma/choice.h. */
    rx_word spent, effort_offered;
    rx_stream answers;

    /* The target's side. Only the consumer of the stream touches it. */
    rx_stream incoming;
    uint32_t given_place;
    bool greeted;
    _Atomic bool resuming;
} rx_offers;

RX_INLINE bool rx_offers_are_finished(const rx_offers *self)
{
    return rx_channel_has_reached(&self->channel, &self->channel.goal[RX_REMOTE]);
}

#endif
