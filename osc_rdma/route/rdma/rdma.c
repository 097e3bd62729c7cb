#include "route/rdma/rdma.h"

#include <stdlib.h>

#include "core/packet.h"
#include "core/update.h"
#include "route/journal.h"
#include "route/rdma/move.h"
#include "route/state.h"
#include "route/transfer/element.h"
#include "window/fault.h"

static rx_status start(rx_window *win)
{
    rx_routing_of(win)->pool = rx_pool_hold(win->memory.rma);
    return rx_routing_of(win)->pool ? RX_OK : RX_ERR_MEMORY;
}

static unsigned watch(rx_window *win)
{
    return rx_thread_watch(win->memory.rma->progress);
}

static void stop(rx_window *win)
{
    if (rx_routing_of(win)->pool)
        rx_pool_release(win->memory.rma);
    rx_routing_of(win)->pool = NULL;
}

static rx_rdma_channel *channel_of(const rx_peer *peer)
{
    return rx_link_of(peer)->channel;
}

static rx_status open_channel(rx_peer *peer)
{
    rx_link_of(peer)->channel =
        calloc(1, sizeof(rx_rdma_channel) + peer->win->memory.rma->can.key_size);
    return channel_of(peer) ? RX_OK : RX_ERR_MEMORY;
}

static void close_channel(rx_peer *peer)
{
    free(channel_of(peer));
}

static rx_status push(rx_peer *peer, rx_level level)
{
    if (level == RX_REMOTE && channel_of(peer)->doubted && !peer->win->fault.broken)
        rx_rdma_read_back(peer);
    return peer->win->fault.broken;
}

/* The count is taken before the flush, which covers no put that finishes later. */
static void land_writes(rx_peer *peer, rx_traffic *traffic)
{
    uint64_t writes = traffic->writes, flushed = traffic->flushed;
    if (writes == flushed)
        return;
    rx_transfers_flush(peer);
    while (flushed < writes && !atomic_compare_exchange_weak(&traffic->flushed, &flushed, writes))
        continue;
}

static rx_status wait_for_peer(rx_peer *peer, rx_level level)
{
    rx_traffic *traffic = &channel_of(peer)->traffic;
    if (!rx_pending_is_empty(&traffic->unfinished[level]) ||
        (level == RX_REMOTE && traffic->writes != traffic->flushed))
        rx_count_round_trip(peer, RX_RDMA);
    rx_transfers_await(peer, &traffic->unfinished[level]);
    if (level == RX_REMOTE)
        land_writes(peer, traffic);
    return peer->win->fault.broken;
}

static bool is_idle(rx_peer *peer)
{
    const rx_traffic *traffic = &channel_of(peer)->traffic;
    return rx_pending_is_empty(&traffic->unfinished[RX_REMOTE]) &&
           traffic->writes == traffic->flushed;
}

typedef struct {
    rx_updater super;
    rx_peer *peer;
} updater;

static rx_status move_and_wait(rx_updater *base, bool writing, rx_cursor *target, uint64_t bytes)
{
    rx_peer *peer = ((updater *)base)->peer;
    rx_level level = writing ? RX_REMOTE : RX_LOCAL;
    rx_cursor buffer;
    rx_cursor_flat(&buffer, rx_address(base->buffer));
    rx_status status = rx_rdma_move(peer, writing, target, &buffer, bytes, NULL);
    status = rx_first_error(status, push(peer, level));
    return rx_first_error(status, wait_for_peer(peer, level));
}

/* It is complete on return. */
static rx_status accumulate(rx_peer *peer, const rx_op *op)
{
    /* A get reads as fast as an atomic, and also where the memory cannot be written. */
    if (op->code != RX_NO_OP && op->bytes == rx_type_size[op->type] && rx_op_is_flat(op) &&
        rx_element_is_single(peer, op) && rx_element_reaches(peer, op->type, op->target.address))
        return rx_element_apply(peer, op);
    updater self = {{move_and_wait, rx_packet_new(), RX_PACKET_BYTES, NULL}, peer};
    rx_status status = self.super.buffer ? rx_update(&self.super, op, peer->base)
                                         : rx_window_break(peer->win, peer->rank, RX_ERR_MEMORY);
    rx_packet_free(self.super.buffer);
    return status;
}

static rx_status submit(rx_peer *peer, const rx_op *op)
{
    if (rx_code_is_atomic(op->code))
        return accumulate(peer, op);
    rx_walk walk;
    rx_walk_open(&walk, op, peer->base);
    bool writing = op->code == RX_PUT;
    return rx_rdma_move(peer, writing, &walk.target, writing ? &walk.source : &walk.sink, op->bytes,
                        op->completion);
}

/* The pool may be empty, and a software provider needs the target to refill it. */
static bool is_prompt(const rx_peer *peer, const rx_op *op)
{
    (void)peer;
    (void)op;
    return false;
}

static rx_status read_journal(rx_peer *peer, uint64_t address, const void *key, void *data,
                              uint64_t bytes)
{
    return rx_transfer_read(peer, (rx_remote){peer->data_endpoint, address, key}, data, bytes);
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
    .watch = watch,
    .drain = rx_transfers_drain,
    .stop = stop,
    .open = open_channel,
    .close = close_channel,
    .submit = submit,
    .is_prompt = is_prompt,
    .push = push,
    .wait = wait_for_peer,
    .is_idle = is_idle,
    .find_regions = find_regions,
};
