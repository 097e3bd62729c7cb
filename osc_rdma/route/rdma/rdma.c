#include "route/rdma/rdma.h"

#include <stdlib.h>

#include "route/batch/carrier.h"
#include "route/journal.h"
#include "route/rdma/choice.h"
#include "route/rdma/claim.h"
#include "route/rdma/direct.h"
#include "route/rdma/move.h"
#include "route/rdma/origin.h"
#include "route/rdma/stuck.h"

static rx_status start(rx_window *win)
{
    rx_routing *routing = rx_routing_of(win);
    routing->pool = rx_pool_hold(win->memory.rma);
    if (!routing->pool)
        return RX_ERR_MEMORY;
    return routing->carrier ? rx_carrier_start(win) : RX_OK;
}

static rx_offers *offers_of(const rx_peer *peer)
{
    return rx_link_of(peer)->rdma ? rx_link_of(peer)->rdma->offers : NULL;
}

static void drain(rx_window *win)
{
    for (rx_peer *peer = rx_newest_peer(win); peer; peer = peer->older) {
        if (offers_of(peer))
            rx_offers_await_answers(offers_of(peer));
    }
    rx_transfers_drain(win);
    rx_carrier_drain(win);
}

static void stop_polling(rx_window *win)
{
    if (rx_routing_of(win)->carrier)
        rx_carrier_stop(win);
}

static void stop(rx_window *win)
{
    if (rx_routing_of(win)->pool)
        rx_pool_release(win->memory.rma);
    rx_routing_of(win)->pool = NULL;
}

static rx_status open_peer(rx_peer *peer)
{
    rx_rdma_peer *own = rx_link_of(peer)->rdma =
        calloc(1, sizeof *own + peer->win->memory.rma->can.key_size);
    if (!own)
        return RX_ERR_MEMORY;
    if (!rx_routing_of(peer->win)->makes_offers)
        return RX_OK;
    own->offers = rx_offers_new(peer);
    if (!own->offers)
        return RX_ERR_MEMORY;
    rx_link_of(peer)->batches = &own->offers->channel;
    own->offers->incoming = (rx_stream){.consume = rx_offer_serve, .context = own->offers};
    return RX_OK;
}

static void close_peer(rx_peer *peer)
{
    if (offers_of(peer))
        rx_offers_delete(offers_of(peer));
    free(rx_link_of(peer)->rdma);
}

static rx_status receive(rx_peer *peer, const rx_header *header, const void *message, size_t length)
{
    rx_offers *offers = offers_of(peer);
    if (!offers || header->kind < RX_OFFER)
        return RX_ERR_MALFORMED;
    if (header->kind == RX_OFFER)
        return rx_stream_push(&offers->incoming, header->number, message, length);
    return rx_offers_receive_answer(offers, header->number, message, length);
}

static rx_status offer(rx_peer *peer, const rx_op *op, bool *taken)
{
    rx_offers *offers = offers_of(peer);
    *taken = offers && rx_offer_pays(offers, op);
    if (*taken)
        return rx_offers_submit(offers, op);
    if (offers && rx_code_is_atomic(op->code) && !op->attempt)
        return rx_offers_reach(offers, RX_REMOTE);
    return RX_OK;
}

static rx_status submit(rx_peer *peer, const rx_op *op)
{
    bool taken = false;
    rx_status status = rx_code_is_atomic(op->code) ? RX_OK : offer(peer, op, &taken);
    return taken ? status : rx_direct_rdma_submit(peer, op);
}

static rx_status notify(rx_peer *peer, const rx_op *op)
{
    rx_offers *offers = offers_of(peer);
    if (!offers || rx_offers_are_finished(offers))
        return rx_direct_rdma_notify(peer, rx_notified_index(op->notifies), op->attempt);
    rx_status status = rx_direct_rdma_flush(peer, op->attempt);
    return status ? status : rx_offers_notify(offers, op);
}

static rx_status push(rx_peer *peer, rx_level level)
{
    if (offers_of(peer))
        rx_offers_push(offers_of(peer), level);
    return rx_direct_rdma_push(peer, level);
}

static rx_status wait_for_peer(rx_peer *peer, rx_level level)
{
    rx_offers *offers = offers_of(peer);
    rx_status status = offers ? rx_offers_reach(offers, level) : RX_OK;
    if (offers)
        rx_offers_renew_budget(offers);
    return rx_first_error(status, rx_direct_rdma_wait(peer, level));
}

static bool is_idle(rx_peer *peer)
{
    const rx_offers *offers = offers_of(peer);
    return (!offers || rx_offers_are_finished(offers)) && rx_direct_rdma_is_idle(peer);
}

static rx_status read_journal(rx_peer *peer, uint64_t address, const void *key, void *data,
                              uint64_t bytes)
{
    _Alignas(uint64_t) unsigned char whole[RX_LARGEST_KEY] = {0};
    memcpy(whole, key, RX_LARGEST_HOST_KEY);
    return rx_transfer_read(peer, (rx_remote){peer->data_endpoint, address, whole}, data, bytes);
}

static rx_status find_regions(rx_peer *peer, const rx_op *op, bool *covered)
{
    return rx_journal_follow(peer, read_journal, op, covered);
}

const rx_route rx_rdma_route = {
    .name = "rdma",
    .kind = RX_RDMA,
    .outlasts_peers = true,
    .start = start,
    .drain = drain,
    .stop_polling = stop_polling,
    .stop = stop,
    .open = open_peer,
    .close = close_peer,
    .receive = receive,
    .submit = submit,
    .offer = offer,
    .notify = notify,
    .push = push,
    .wait = wait_for_peer,
    .is_idle = is_idle,
    .find_regions = find_regions,
};
