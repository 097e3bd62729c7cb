#include "route/mapped/mapped.h"

#include "route/journal.h"
#include "window/fault.h"

static rx_status open_peer(rx_peer *peer)
{
    peer->base = rx_window_mapping(peer->win, (int)peer->member.local_rank);
    peer->mapped = true;
    return RX_OK;
}

static rx_status submit(rx_peer *peer, const rx_op *op)
{
    const rx_exposed *own = &peer->win->memory.exposed;
    rx_applier *indirect = own->indirect;
    if (RX_LIKELY(!indirect)) {
        rx_apply(op, peer->base, peer->stripes);
        return RX_OK;
    }
    /* A window with memory on a device maps no rank but this one. */
    RX_ASSERT(peer->rank == peer->win->rank);
    rx_status status = indirect(op, own);
    return status ? rx_window_break(peer->win, peer->rank, status) : RX_OK;
}

static rx_status notify(rx_peer *peer, const rx_op *op)
{
    rx_peer_notify_by_cpu(peer, rx_notified_index(op->notifies));
    return RX_OK;
}

static rx_status flush(rx_peer *peer, rx_level level)
{
    (void)peer;
    (void)level;
    return RX_OK;
}

static bool is_idle(rx_peer *peer)
{
    (void)peer;
    return true;
}

/* A dynamic window maps no rank but this one, whose journal needs no reader. */
static rx_status find_regions(rx_peer *peer, const rx_op *op, bool *covered)
{
    return rx_journal_follow(peer, NULL, op, covered);
}

const rx_route rx_mapped_route = {
    .name = "mapped",
    .kind = RX_MAPPED,
    .open = open_peer,
    .submit = submit,
    .notify = notify,
    .push = flush,
    .wait = flush,
    .is_idle = is_idle,
    .find_regions = find_regions,
};
