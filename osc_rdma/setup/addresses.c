#include "setup/addresses.h"

#include "memory/inboxes.h"
#include "setup/survey.h"

enum {
    BYTES_BEFORE_KEYS = offsetof(rx_addresses, keys)
};

static bool read_cards(rx_setup *self, const unsigned char *cards, size_t keys_size)
{
    rx_window *win = self->win;
    bool attached = true, roomy = true, registered = true, probes_hold = true;
    for (int rank = 0; rank < win->size; rank++, cards += BYTES_BEFORE_KEYS + keys_size) {
        rx_addresses card;
        memcpy(&card, cards, BYTES_BEFORE_KEYS);
        bool near = rx_setup_is_near(self, rank);
        attached &= card.placing != RX_UNATTACHED;
        roomy &= card.placing != RX_CROWDED && card.placing != RX_UNMAPPED;
        self->views_failed |= card.placing == RX_UNMAPPED;
        self->crowded |= near && card.placing == RX_CROWDED;
        registered &= card.registered;
        probes_hold &= card.probe_holds;
        rx_member *member = &win->members[rank];
        member->base = card.base;
        member->segment = card.segment;
        member->leader = card.leader;
        member->local_rank = card.local_rank;
        member->read_only = card.read_only;
        if (win->keys)
            memcpy(win->keys + (size_t)rank * keys_size, cards + BYTES_BEFORE_KEYS, keys_size);
        if (win->memory.inboxes && near)
            win->memory.inboxes[card.local_rank] = rx_inboxes_find(card.inbox);
    }
    if (!attached)
        self->sharing++;
    if (!registered)
        self->flags &= ~(uint32_t)RX_FLAG_HMEM;
    return attached && roomy && registered && probes_hold;
}

rx_status rx_exchange_addresses(rx_setup *self, rx_addresses *card, bool *done)
{
    rx_window *win = self->win;
    /* A cached segment comes with its verdict on single-copy, but a process can change its rights.
     */
    card->probe_holds =
        !self->reusing || rx_plan_of(win)->near != RX_SINGLE_COPY || rx_survey_single_copy(self);
    if (win->memory.inboxes)
        card->inbox = rx_inboxes_offer();
    card->read_only = win->members[win->rank].read_only;
    card->base = win->memory.exposed.base;
    card->segment = rx_address(win->memory.segment.memory);
    card->leader = self->leader;
    card->local_rank = (uint32_t)self->local_rank;

    size_t keys_size = 2 * rx_key_room(win->memory.rma);
    rx_status status =
        rx_setup_exchange(self, card, self->addresses, BYTES_BEFORE_KEYS + keys_size);
    *done = !status && read_cards(self, self->addresses, keys_size);
    return status;
}
