#include "route/rdma_without_atomics/route.h"

#include "route/message/message.h"
#include "route/message/origin.h"
#include "route/message/sync.h"
#include "route/rdma/direct.h"
#include "route/rdma/rdma.h"
#include "route/route.h"

/* Below this size an operation travels as a message, together with its lock or its notification. A
 * larger one goes by RDMA. It then has to wait for the lock, and the notification has to wait for
 * it. */
enum {
    BULK_BYTES = 16 * 1024
};

static const rx_route *const rdma = &rx_rdma_route, *const messages = &rx_message_route;

static rx_status start(rx_window *win)
{
    return rdma->start(win);
}

static void drain(rx_window *win)
{
    messages->drain(win);
    rdma->drain(win);
}

static void stop_polling(rx_window *win)
{
    rdma->stop_polling(win);
}

static void stop(rx_window *win)
{
    rdma->stop(win);
}

/* Opens the peer on both routes. No batch takes every kind of operation, so the shortcut that joins
 * a batch is off. */
static rx_status open_both(rx_peer *peer)
{
    rx_status status = messages->open(peer);
    if (!status)
        status = rdma->open(peer);
    rx_link_of(peer)->batches = NULL;
    return status;
}

static void close_both(rx_peer *peer)
{
    messages->close(peer);
    rdma->close(peer);
}

static rx_status receive(rx_peer *peer, const rx_header *header, const void *message, size_t length)
{
    return (header->kind <= RX_REPLY ? messages : rdma)->receive(peer, header, message, length);
}

/* RDMA is not ordered with messages, so it has to wait at the channel's ordering goal. */
static rx_status submit(rx_peer *peer, const rx_op *op)
{
    rx_channel *channel = rx_channel_of(peer);
    bool is_behind_goal = !rx_channel_has_reached(channel, &channel->ordering_goal);
    if (rx_code_is_atomic(op->code) || ((is_behind_goal || op->notifies) && op->bytes < BULK_BYTES))
        return messages->submit(peer, op);
    rx_status status = rx_message_reach_for(peer, &channel->ordering_goal, op);
    return status ? status : rdma->submit(peer, op);
}

static rx_status complete_transfers(rx_peer *peer)
{
    rx_status status = rdma->push(peer, RX_REMOTE);
    return rx_first_error(status, rdma->wait(peer, RX_REMOTE));
}

static rx_status notify(rx_peer *peer, const rx_op *op)
{
    rx_status status = rx_direct_rdma_flush(peer, op->attempt);
    if (!status && !rdma->is_idle(peer))
        status = op->attempt ? RX_MUST_WAIT : complete_transfers(peer);
    return status ? status : messages->notify(peer, op);
}

static rx_status push(rx_peer *peer, rx_level level)
{
    rx_status status = messages->push(peer, level);
    return rx_first_error(status, rdma->push(peer, level));
}

static rx_status wait_for_peer(rx_peer *peer, rx_level level)
{
    rx_status status = rdma->wait(peer, level);
    return rx_first_error(status, messages->wait(peer, level));
}

static bool is_idle(rx_peer *peer)
{
    return rdma->is_idle(peer) && messages->is_idle(peer);
}

static rx_status find_regions(rx_peer *peer, const rx_op *op, bool *covered)
{
    return rdma->find_regions(peer, op, covered);
}

const rx_route rx_rdma_without_atomics_route = {
    .name = "rdma",
    .kind = RX_RDMA,
    .needs_target = true,
    .outlasts_peers = true,
    .start = start,
    .drain = drain,
    .stop_polling = stop_polling,
    .stop = stop,
    .open = open_both,
    .close = close_both,
    .receive = receive,
    .submit = submit,
    .notify = notify,
    .push = push,
    .wait = wait_for_peer,
    .is_idle = is_idle,
    .find_regions = find_regions,
};

/* A lock is released even after a failure, so that nobody waits for it. */
static rx_status unlock(rx_peer *peer, size_t word, uint64_t holder)
{
    rx_status status = complete_transfers(peer);
    return rx_first_error(status, rx_message_sync.unlock(peer, word, holder));
}

static rx_status flush_and_signal(rx_peer *peer, size_t word, uint64_t delta)
{
    rx_status status = complete_transfers(peer);
    return status ? status : rx_message_sync.signal(peer, word, delta);
}

const rx_sync rx_rdma_without_atomics_sync = {
    .asynchronous = true,
    .lock = rx_message_lock,
    .unlock = unlock,
    .signal = flush_and_signal,
    .notify = rx_message_notify,
    .wait_for_grant = rx_message_wait_for_grant,
    .drain_sends = rx_message_drain_sends,
};
