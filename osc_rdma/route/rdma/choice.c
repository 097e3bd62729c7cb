#include "route/rdma/choice.h"

#include "route/rdma/move.h"
#include "route/sync/sync.h"
#include "route/transfer/element.h"

enum {
    /* A peer's budget is about as many transfers as take the time of one offer. BUDGET_BESIDE is
     * for offers that go over a slower network, such as TCP beside a NIC. */
    BUDGET = 4,
    BUDGET_BESIDE = 48,
    WELL_BEYOND = 4, /* in budgets: see rx_offers_renew_budget */
    LOCKING = 4,     /* what an accumulate costs besides its transfers */
    /* From these sizes on, a block is worth its own transfer. */
    LARGE_BLOCK = 1024,
    LARGE_UPDATE_BESIDE = 8 * 1024,
    /* Up to here, a notified operation is faster as one message than as a transfer, a wait for that
     * and an atomic. */
    LARGE_NOTIFIED = 16 * 1024,
    SPAN_BYTES = 16 * 1024 /* reading this much of a vector with its gaps counts as one transfer */
};

/* How many bytes a transfer would have, roughly: each vector counts once, whatever loop it is in.
 */
static uint64_t bytes_per_transfer(const rx_op *op)
{
    const rx_layout *layout = op->target.layout;
    bool reads = op->code == RX_GET || op->code == RX_NO_OP;
    uint64_t bytes = 0, transfers = 0;
    for (size_t i = 0; layout && i < layout->length; i++) {
        rx_vector vector = layout->nodes[i].vector;
        if (layout->nodes[i].body)
            continue;
        uint64_t step = rx_vector_step(vector);
        bytes += vector.block * vector.count;
        transfers +=
            reads && step <= RX_DENSE_STRIDE ? 1 + step * vector.count / SPAN_BYTES : vector.count;
    }
    return transfers ? rx_max(bytes / transfers, 1) : op->bytes;
}

static uint64_t budget_of(const rx_offers *offers)
{
    return offers->same_network ? BUDGET : BUDGET_BESIDE;
}

/* An accumulate that needs one of the NIC's atomics, and no round trip for its lock, is as fast as
 * an offer. So one such fits in the budget. */
static uint64_t cost_of_locking(const rx_peer *peer, const rx_op *op)
{
    bool is_one_atomic = !op->attempt && op->bytes == rx_type_size[op->type] &&
                         rx_element_is_single(peer, op) &&
                         (peer->exclusive || rx_sync_of(peer)->by_cpu);
    return is_one_atomic ? BUDGET - 1 : LOCKING;
}

static bool is_cheaper_as_offer(rx_offers *offers, const rx_op *op)
{
    if (op->notifies && offers->same_network && op->bytes <= LARGE_NOTIFIED)
        return true;
    bool updates = rx_code_is_atomic(op->code);
    uint64_t each = bytes_per_transfer(op);
    if (updates ? !offers->same_network && each >= LARGE_UPDATE_BESIDE : each >= LARGE_BLOCK)
        return false;
    if (!rx_offers_are_finished(offers))
        return true;
    /* A program that waits for its requests need never flush, so the budget is also renewed once
     * all of them are done. */
    const rx_peer *peer = offers->channel.peer;
    if (op->attempt && op->fetches && rx_backlog_is_empty(peer) &&
        rx_pending_is_empty(&rx_link_of(peer)->rdma->traffic.unfinished[RX_REMOTE]))
        rx_offers_renew_budget(offers);
    uint64_t cost =
        (each < op->bytes ? op->bytes / each : 1) + (updates ? cost_of_locking(peer, op) : 0);
    /* An attempt's accumulate is not charged. If it is not offered, it comes again from a caller
     * that may wait. */
    if (updates && op->attempt)
        return offers->spent + cost > budget_of(offers);
    return rx_tally(&offers->spent, cost) > budget_of(offers);
}

bool rx_would_queue_behind_another(const rx_peer *peer)
{
    const rx_peer *last = rx_routing_of(peer->win)->last_direct;
    return RX_UNLIKELY(last) && last != peer &&
           !rx_pending_is_empty(&rx_link_of(last)->rdma->traffic.unfinished[RX_REMOTE]);
}

bool rx_offer_pays(rx_offers *offers, const rx_op *op)
{
    rx_peer *peer = offers->channel.peer;
    if (!peer->on_device && ((!offers->unresponsive && is_cheaper_as_offer(offers, op)) ||
                             rx_would_queue_behind_another(peer)))
        return true;
    if (RX_UNLIKELY(peer->win->memory.rma->can.finishes_in_order))
        rx_routing_of(peer->win)->last_direct = peer;
    return false;
}

void rx_offers_renew_budget(rx_offers *offers)
{
    uint64_t offered = atomic_load_explicit(&offers->effort_offered, memory_order_relaxed);
    atomic_store_explicit(&offers->effort_offered, 0, memory_order_relaxed);
    atomic_store_explicit(&offers->spent,
                          offered > WELL_BEYOND * budget_of(offers) ? budget_of(offers) : 0,
                          memory_order_relaxed);
}
