#include "route/rdma/claim.h"

#include "core/packet.h"
#include "route/sync/update.h"
#include "window/fault.h"

static rx_window *window_of(const rx_offers *self)
{
    return self->connection.owner;
}

static rx_offer_place *place_of(const rx_offers *self)
{
    const rx_window *win = window_of(self);
    return (rx_offer_place *)((char *)win->memory.state +
                              rx_offer_place_at(win->lanes, self->given_place));
}

static rx_status refuse_control(void *context, const rx_decoded *decoded, bool *stall)
{
    (void)context;
    (void)decoded;
    *stall = false;
    return RX_ERR_MALFORMED;
}

static void greet(rx_offers *self)
{
    uint64_t place = rx_count(&rx_routing_of(window_of(self))->offer_places, 1) - 1;
    self->given_place = place < (uint64_t)window_of(self)->lanes ? (uint32_t)place : RX_NO_PLACE;
    self->greeted = true;
}

/* Fills in the answer, or returns false while a rank holds the update lock. That comes before the
 * claim, so that an offer which is claimed is answered at once. */
static bool claim_and_apply(rx_offers *self, const rx_header *offer, rx_batch_reader *reader,
                            rx_header *answer)
{
    rx_memory *memory = &window_of(self)->memory;
    rx_offer_place *place = place_of(self);
    bool enters = offer->updates && place->term == offer->term;
    if (enters && !rx_serving_enter(memory->state))
        return false;
    place->claimed = (uint8_t)(offer->number + 1);
    answer->declined = place->term != offer->term;
    RX_ASSERT(answer->declined || enters || !offer->updates);
    if (!answer->declined)
        answer->status = (uint8_t)rx_serve(reader, &memory->exposed, refuse_control, NULL);
    if (enters)
        rx_serving_leave(memory->state);
    return true;
}

static bool serve(rx_offers *self, const rx_header *offer, const unsigned char *records,
                  size_t length)
{
    rx_header answer = {.kind = RX_ANSWER, .number = offer->number, .reply = offer->reply};
    bool fits = offer->reply <= self->channel.capacity;
    unsigned char *packet = rx_packet_for(RX_CHANNEL_HEADROOM + (fits ? offer->reply : 0));
    if (!packet)
        return false;
    if (!self->greeted)
        greet(self);
    answer.place = self->given_place;
    unsigned char *reply = packet + RX_CHANNEL_HEADROOM;
    rx_batch_reader reader = {records, records + length, reply, reply + (fits ? offer->reply : 0)};
    if (self->given_place == RX_NO_PLACE) {
        answer.declined = true;
    } else if (!claim_and_apply(self, offer, &reader, &answer)) {
        rx_packet_free(packet);
        return false;
    }
    bool fetched = fits && !answer.declined && !answer.status;
    rx_envelope_send(&self->connection, answer, packet, fetched ? answer.reply : 0);
    return true;
}

static rx_work_state resume(void *argument)
{
    rx_offers *self = argument;
    self->resuming = false;
    return rx_stream_resume(&self->incoming) ? RX_WORK_DONE : rx_defer_again(&self->resuming);
}

bool rx_offer_serve(void *context, const void *message, size_t length)
{
    rx_offers *self = context;
    rx_header offer;
    memcpy(&offer, message, sizeof offer);
    if (serve(self, &offer, (const unsigned char *)message + sizeof offer, length - sizeof offer))
        return true;
    rx_thread_note(&rx_thread_signs.backlog);
    if (rx_defer_once(&self->resuming, window_of(self), resume, self))
        rx_window_break(window_of(self), self->connection.rank, RX_ERR_MEMORY);
    return false;
}
