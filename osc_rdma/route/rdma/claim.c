#include "route/rdma/claim.h"

#include "core/wire/packet.h"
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
                              rx_offer_place_at(win->peer_slots, self->given_place));
}

static rx_status refuse_control(void *context, const rx_decoded *decoded, bool *stall)
{
    (void)context;
    (void)decoded;
    *stall = false;
    return RX_ERR_MALFORMED;
}

static bool greet(rx_offers *self, const rx_header *offer)
{
    const rx_window *win = window_of(self);
    unsigned char *packet = rx_packet_for(RX_CHANNEL_HEADROOM + rx_greeting_bytes(win));
    if (!packet)
        return false;
    uint64_t place = rx_count(&rx_routing_of(win)->offer_places, 1) - 1;
    bool usable =
        place < (uint64_t)win->peer_slots && rx_greeting_bytes(win) <= self->channel.capacity;
    self->given_place = usable ? (uint32_t)place : RX_NO_PLACE;
    self->greeted = true;
    if (usable)
        place_of(self)->claimed = (uint8_t)(offer->number + 1);
    uint64_t *stash = memset(packet + RX_CHANNEL_HEADROOM, 0, rx_greeting_bytes(win));
    stash[0] = rx_address(rx_stash_of(win)->memory);
    rx_pack_key(win->memory.rma, rx_stash_of(win)->registration, stash + 1);
    rx_header answer = {.kind = RX_ANSWER, .number = offer->number, .place = self->given_place};
    rx_envelope_send(rx_connection_count(&self->connection), answer, packet,
                     usable ? rx_greeting_bytes(win) : 0);
    return true;
}

/* Fills in the answer, or returns false while a rank holds the update lock. The lock is checked
 * before the offer is claimed, so that a claimed offer is always answered at once. */
static bool claim_and_apply(rx_offers *self, const rx_header *offer, rx_batch_reader *reader,
                            rx_header *answer)
{
    rx_memory *memory = &window_of(self)->memory;
    rx_offer_place *place = place_of(self);
    bool enters = offer->updates && place->generation == offer->generation;
    if (enters && !rx_serving_enter(memory->state))
        return false;
    place->claimed = (uint8_t)(offer->number + 1);
    answer->declined = place->generation != offer->generation;
    RX_ASSERT(answer->declined || enters || !offer->updates);
    if (!answer->declined)
        answer->status = (uint8_t)rx_serve(reader, &memory->exposed, refuse_control, NULL);
    if (enters)
        rx_serving_leave(memory->state);
    return true;
}

static void send_answer(rx_offers *self, rx_header answer, unsigned char *packet, size_t length,
                        int slot)
{
    rx_connection *connection = &self->connection;
    rx_packet_share(packet);
    rx_envelope_send(rx_connection_count(connection), answer, packet, length);
    rx_stash_keep(rx_stash_of(window_of(self)), slot,
                  rx_answer_tag(connection->window, connection->rank, answer.number),
                  packet + RX_SEND_HEADROOM, sizeof answer + length, &connection->unsent);
    rx_packet_free(packet);
}

/* All that the answer needs is acquired before the offer is claimed, since from then on the origin
 * depends on us. */
static bool serve(rx_offers *self, const rx_header *offer, const unsigned char *records,
                  size_t length)
{
    if (!self->greeted)
        return greet(self, offer);
    if (self->given_place == RX_NO_PLACE) {
        rx_window_break(window_of(self), self->connection.rank, RX_ERR_MALFORMED);
        return true;
    }
    rx_header answer = {.kind = RX_ANSWER, .number = offer->number, .reply = offer->reply};
    bool fits =
        offer->reply <= self->channel.capacity && place_of(self)->generation == offer->generation;
    size_t room = fits ? offer->reply : 0;
    rx_stash *stash = rx_stash_of(window_of(self));
    int slot = rx_stash_reserve(stash, sizeof answer + room);
    if (slot < 0)
        return false;
    unsigned char *packet = rx_packet_for(RX_CHANNEL_HEADROOM + room);
    unsigned char *reply = packet ? packet + RX_CHANNEL_HEADROOM : NULL;
    if (!packet || !claim_and_apply(self, offer,
                                    &(rx_batch_reader){records, records + length, reply,
                                                       reply + room, &self->table},
                                    &answer)) {
        rx_packet_free(packet);
        rx_stash_cancel(stash, slot);
        return false;
    }
    send_answer(self, answer, packet, answer.declined || answer.status ? 0 : room, slot);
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
    rx_sign_set(&rx_signs.backlog);
    if (rx_defer_once_with(self->connection.permit, &self->resuming, window_of(self), resume, self))
        rx_window_break(window_of(self), self->connection.rank, RX_ERR_MEMORY);
    return false;
}
