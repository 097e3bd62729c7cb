#include "route/rdma/replay.h"

#include "progress/poll.h"
#include "route/rdma/direct.h"
#include "route/regions.h"
#include "route/sync/update.h"
#include "window/fault.h"

/* The unit of cost is one small transfer among others that overlap with it. */
enum {
    BYTES_PER_COST = 2048,
    FIRST_NANOSECONDS = 500 /* for each, until we have timed some */
};

/* The least time for a unit of cost that we have seen, or 0. */
static rx_word nanoseconds_per_cost;

static uint64_t cost_of(const rx_batch *batch, rx_effort effort)
{
    return effort.transfers + (batch->used + batch->reply) / BYTES_PER_COST;
}

uint64_t rx_replay_estimate(const rx_batch *batch, rx_effort effort)
{
    uint64_t each = nanoseconds_per_cost;
    return cost_of(batch, effort) * (each ? each : FIRST_NANOSECONDS);
}

static void note_speed(uint64_t cost, uint64_t nanoseconds)
{
    uint64_t each = nanoseconds / rx_max(cost, 1) + 1, least = nanoseconds_per_cost;
    if (!least || each < least)
        nanoseconds_per_cost = each;
}

/* The keys of a dynamic window may have left our cache since the call. */
static rx_status replay_operation(rx_peer *peer, const rx_op *op)
{
    rx_status status = peer->win->memory.attached ? rx_regions_check(peer, op) : RX_OK;
    return status ? status : rx_direct_rdma_submit(peer, op);
}

static rx_status replay_records(rx_peer *peer, rx_batch_reader *reader)
{
    rx_status refusal = RX_OK;
    rx_decoded decoded;
    while (reader->next != reader->end) {
        if (rx_batch_read(reader, &decoded))
            return rx_window_break(peer->win, peer->rank, RX_ERR_MALFORMED);
        if (decoded.record.kind == RX_RECORD_LAYOUT)
            continue;
        rx_status status =
            decoded.record.kind != RX_RECORD_NOTIFY ? replay_operation(peer, &decoded.op)
            : refusal                               ? RX_OK
                      : rx_direct_rdma_notify(peer, (uint32_t)decoded.record.offset, NULL);
        if (status && status != RX_ERR_RANGE)
            return status;
        refusal = rx_first_error(refusal, status);
    }
    return refusal;
}

rx_status rx_replay(rx_channel *channel, const rx_batch *batch, rx_effort effort,
                    unsigned char *reply)
{
    rx_peer *peer = channel->peer;
    rx_status status = effort.updates ? rx_update_lock(peer) : RX_OK;
    if (status)
        return status;
    uint64_t start = rx_nanoseconds();
    rx_batch_reader reader = {batch->records, batch->records + batch->used, NULL, NULL,
                              &channel->table};
    reader.reply = reply;
    reader.reply_end = reply + batch->reply;
    status = replay_records(peer, &reader);
    rx_direct_rdma_push(peer, RX_REMOTE);
    rx_direct_rdma_wait(peer, RX_REMOTE);
    note_speed(cost_of(batch, effort), rx_nanoseconds() - start);
    if (effort.updates)
        rx_update_unlock(peer);
    return rx_first_error(peer->win->fault.broken, status);
}
