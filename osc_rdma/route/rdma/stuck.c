#include "route/rdma/stuck.h"

#include "core/packet.h"
#include "window/fault.h"

rx_status rx_offers_receive_answer(rx_offers *self, uint32_t number, const void *message,
                                   size_t length)
{
    rx_status status = rx_stream_offer(&self->answers, number, message, length);
    if (status != RX_ERR_MALFORMED)
        return status;
    return rx_count(&self->repeated, 1) <= self->fetched ? RX_OK : RX_ERR_MALFORMED;
}

rx_status rx_offers_fetch_answer(rx_offers *self, uint32_t number, uint32_t reply, bool *found)
{
    rx_peer *peer = self->channel.peer;
    rx_window *win = peer->win;
    rx_header *answer = (rx_header *)rx_packet_for(sizeof *answer + reply);
    rx_remote stash = {peer->data_endpoint, self->peer_stash[0], self->peer_stash + 1};
    uint64_t tag = rx_answer_tag(win->id, win->rank, number);
    *found = false;
    rx_status status = answer
                           ? rx_stash_fetch(peer, stash, tag, answer, sizeof *answer + reply, found)
                           : RX_ERR_MEMORY;
    if (*found) {
        RX_TRACE(RX_LOG_TRANSPORT, win, "answer %u taken from the stash of rank %d", number,
                 peer->rank);
        rx_count(&self->fetched, 1);
        size_t length = sizeof *answer + (answer->declined || answer->status ? 0 : reply);
        status = rx_offers_receive_answer(self, number, answer, length);
    }
    rx_packet_free(answer);
    return status ? rx_window_break(win, peer->rank, status) : RX_OK;
}
