#include "route/rdma/stuck.h"

#include "core/wire/packet.h"
#include "route/transfer/transfer.h"
#include "window/fault.h"

rx_status rx_offers_receive_answer(rx_offers *self, uint32_t number, const void *message,
                                   size_t length)
{
    rx_status status = rx_stream_push(&self->answers, number, message, length);
    if (status != RX_ERR_MALFORMED)
        return status;
    return rx_count(&self->repeated, 1) <= self->fetched ? RX_OK : RX_ERR_MALFORMED;
}

static rx_status read_at(rx_peer *peer, rx_remote stash, size_t offset, void *data, size_t bytes)
{
    stash.address += offset;
    return rx_transfer_read(peer, stash, data, bytes);
}

/* Looks for a message of at most `length` bytes. */
static rx_status read_stash(rx_peer *peer, rx_remote stash, uint64_t tag, void *message,
                            size_t length, bool *found)
{
    uint64_t tags[RX_STASH_SLOTS] = {0};
    rx_status status = read_at(peer, stash, 0, tags, sizeof tags);
    int slot = 0;
    while (slot < RX_STASH_SLOTS && tags[slot] != tag)
        slot++;
    *found = false;
    if (status || slot == RX_STASH_SLOTS)
        return status;
    length = rx_min(length, rx_stash_offset(slot + 1) - rx_stash_offset(slot));
    status = read_at(peer, stash, rx_stash_offset(slot), message, length);
    if (!status)
        status = read_at(peer, stash, slot * sizeof *tags, &tags[slot], sizeof *tags);
    *found = !status && tags[slot] == tag;
    return status;
}

rx_status rx_offers_fetch_answer(rx_offers *self, uint32_t number, uint32_t reply, bool *found)
{
    rx_peer *peer = self->channel.peer;
    rx_window *win = peer->win;
    rx_header *answer = (rx_header *)rx_packet_for(sizeof *answer + reply);
    rx_remote stash = {peer->data_endpoint, self->peer_stash[0], self->peer_stash + 1};
    uint64_t tag = rx_answer_tag(win->id, win->rank, number);
    *found = false;
    rx_status status = answer ? read_stash(peer, stash, tag, answer, sizeof *answer + reply, found)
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
