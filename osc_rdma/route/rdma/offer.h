/* Offers: batches that their target applies if it is inside MPI, and that their origin takes back
 * and carries out by RDMA if it is not. tests/protocols/offer.pml is the model.
 *
 * Offers are numbered, and the target answers each, in order. Number 0 is an empty greeting. Its
 * answer has the address and key of the target's stash (route/transfer/stash.h). It also gives the
 * origin a place in the target's state, with two bytes that decide who applies an offer. Neither
 * side needs an atomic:
 *
 *   target   stores the offer's number + 1 in `claimed`, fences, and loads `generation`. It applies
 * the offer if that is the offer's own generation, and otherwise declines it. origin   puts the
 * next `generation`, and gets both bytes until it sees that generation there. The offers beyond
 * `claimed` are the origin's. The others are answered before the target leaves MPI, and an answer
 * that its carrier has yet to send is in the target's stash.
 *
 * An origin that has taken offers back makes no more until all are answered. So declined offers are
 * always the last, which keeps accumulates in order, and a byte is enough for either count.
 *
 * Memory order: each side's write is visible before its read begins, so one sees the other. A
 * NIC's acknowledgement does not show that, so the origin reads its own generation in the same get.
 */
#ifndef RX_ROUTE_RDMA_OFFER_H
#define RX_ROUTE_RDMA_OFFER_H

#include "core/wire/stream.h"
#include "route/backlog.h"
#include "route/batch/envelope.h"
#include "route/transfer/pool.h"

enum {
    RX_OFFER_CREDITS = 8, /* the most that are unsettled */
    RX_NO_PLACE = RX_MOST_PEER_SLOTS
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
    uint8_t generation;
    _Atomic bool unresponsive; /* the peer has left us waiting, and has not answered since */
    bool taking_back;          /* some thread is taking offers back */
    struct {
        uint64_t answered, since, nanoseconds;
        unsigned looks;
    } patience;
    /* What has gone directly since the last flush, and what in offers: see route/rdma/choice.h. */
    rx_word spent, effort_offered;
    /* Only a waiter takes offers back. So if requests that fetch get no answer, this task does the
     * waiting. */
    rx_task taker;
    _Atomic bool taker_is_queued;
    rx_word requested; /* the goal that covers those requests */
    rx_stream answers;
    /* Answers that were taken from the peer's stash, and answers that came a second time. */
    rx_word fetched, repeated;

    /* The target's side. Only the consumer of the stream touches it. */
    rx_stream incoming;
    rx_layout_table *table;
    uint32_t given_place;
    bool greeted;
    _Atomic bool resuming;

    uint64_t peer_stash[]; /* the origin's: the address, and then the key */
} rx_offers;

RX_INLINE size_t rx_greeting_bytes(const rx_window *win)
{
    return sizeof(uint64_t) + rx_key_room(win->memory.rma);
}

RX_INLINE rx_stash *rx_stash_of(const rx_window *win)
{
    return rx_pool_stash(rx_routing_of(win)->pool);
}

/* The tag of an answer in the stash. `window` is the origin's id for the window. */
RX_INLINE uint64_t rx_answer_tag(uint32_t window, int origin, uint32_t number)
{
    return rx_mix(rx_mix((uint64_t)window << 32 | (uint32_t)origin) + number) | 1;
}

RX_INLINE bool rx_offers_are_finished(const rx_offers *self)
{
    return rx_channel_has_reached(&self->channel, &self->channel.goal[RX_REMOTE]);
}

#endif
