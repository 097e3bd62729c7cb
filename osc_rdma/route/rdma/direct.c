#include "route/rdma/direct.h"

#include "core/data/update.h"
#include "core/wire/packet.h"
#include "route/rdma/move.h"
#include "route/transfer/element.h"
#include "window/fault.h"

rx_status rx_direct_rdma_push(rx_peer *peer, rx_level level)
{
    if (level == RX_REMOTE && rx_link_of(peer)->rdma->needs_read_back && !peer->win->fault.broken)
        rx_rdma_read_back(peer);
    return peer->win->fault.broken;
}

/* The count is taken before the flush, which covers no put that finishes later. */
static void land_writes(rx_peer *peer, rx_traffic *traffic)
{
    uint64_t writes = traffic->writes, flushed = traffic->flushed;
    if (writes == flushed)
        return;
    rx_transfers_flush(peer, peer->data_endpoint);
    while (flushed < writes && !atomic_compare_exchange_weak(&traffic->flushed, &flushed, writes))
        continue;
}

rx_status rx_direct_rdma_wait(rx_peer *peer, rx_level level)
{
    rx_traffic *traffic = &rx_link_of(peer)->rdma->traffic;
    if (!rx_pending_is_empty(&traffic->unfinished[level]) ||
        (level == RX_REMOTE && traffic->writes != traffic->flushed))
        rx_count_round_trip(peer, RX_RDMA);
    rx_transfers_await(peer, &traffic->unfinished[level]);
    if (level == RX_REMOTE)
        land_writes(peer, traffic);
    return peer->win->fault.broken;
}

bool rx_direct_rdma_is_idle(rx_peer *peer)
{
    const rx_traffic *traffic = &rx_link_of(peer)->rdma->traffic;
    return rx_pending_is_empty(&traffic->unfinished[RX_REMOTE]) &&
           traffic->writes == traffic->flushed;
}

rx_status rx_direct_rdma_flush(rx_peer *peer, const rx_attempt *attempt)
{
    if (rx_direct_rdma_is_idle(peer))
        return peer->win->fault.broken;
    if (attempt && !rx_pending_is_empty(&rx_link_of(peer)->rdma->traffic.unfinished[RX_REMOTE]))
        return RX_LATER;
    if (attempt && (peer->win->memory.rma->can.needs_flush || rx_threaded))
        return RX_MUST_WAIT;
    rx_status status = rx_direct_rdma_push(peer, RX_REMOTE);
    return rx_first_error(status, rx_direct_rdma_wait(peer, RX_REMOTE));
}

rx_status rx_direct_rdma_notify(rx_peer *peer, uint32_t index, const rx_attempt *attempt)
{
    rx_status status = rx_direct_rdma_flush(peer, attempt);
    if (status)
        return status;
    return rx_transfer_notify(peer, index, &rx_link_of(peer)->rdma->traffic, !attempt) ? RX_OK
                                                                                       : RX_LATER;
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
    rx_status status = rx_rdma_move(peer, writing, target, &buffer, bytes);
    status = rx_first_error(status, rx_direct_rdma_push(peer, level));
    return rx_first_error(status, rx_direct_rdma_wait(peer, level));
}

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

rx_status rx_direct_rdma_submit(rx_peer *peer, const rx_op *op)
{
    return rx_code_is_atomic(op->code) ? accumulate(peer, op) : rx_rdma_put_or_get(peer, op);
}
