#include "route/single_copy/single_copy.h"

#include "route/journal.h"
#include "route/single_copy/break_even.h"
#include "route/single_copy/cross.h"
#include "route/single_copy/inbox.h"
#include "route/single_copy/outbox.h"
#include "route/sync/direct.h"
#include "window/fault.h"

enum {
    /* From this size, a copy through the kernel is faster if each side does half. */
    SHARED_BYTES = 32 * 1024,
    /* With the owner away, batching only pays for operations below this size. */
    UNATTENDED_BYTES = 1024,
};

static rx_status submit_directly(rx_channel *channel, const rx_op *op)
{
    rx_peer *peer = channel->peer;
    bool atomic = rx_code_is_atomic(op->code);
    rx_status status =
        rx_outbox_reach(channel, atomic ? &channel->goal[RX_REMOTE] : &channel->ordering_goal);
    rx_op ours = *op;
    if (!status && !atomic && op->bytes >= SHARED_BYTES && rx_op_is_flat(op) &&
        !rx_outbox_is_unattended(channel)) {
        ours.bytes = rx_round_down(op->bytes / 2, RX_CACHE_LINE);
        status = rx_outbox_lend_copy(channel, op, ours.bytes);
    }
    if (!status)
        status = rx_cross_apply(peer, &ours);
    return status ? rx_window_break(peer->win, peer->rank, status) : RX_OK;
}

static rx_status submit(rx_peer *peer, const rx_op *op)
{
    rx_channel *channel = rx_channel_of(peer);
    if (RX_UNLIKELY(op->attempt && op->attempt->in_callback) && !peer->on_device)
        return RX_MUST_WAIT;
    if (RX_LIKELY(op->bytes < UNATTENDED_BYTES) || peer->on_device)
        return rx_channel_submit(channel, op);
    bool is_contig_copy = !rx_code_is_atomic(op->code) && rx_op_is_flat(op);
    if (rx_outbox_is_unattended(channel) || (is_contig_copy && rx_kernel_is_faster(channel, op)))
        return submit_directly(channel, op);
    return rx_channel_submit(channel, op);
}

static rx_status push(rx_peer *peer, rx_level level)
{
    rx_channel *channel = rx_channel_of(peer);
    if (rx_channel_get(&channel->goal[level]) <= rx_channel_get(&channel->shipped))
        return RX_OK;
    return rx_channel_ship(channel);
}

static rx_status wait_for_peer(rx_peer *peer, rx_level level)
{
    rx_channel *channel = rx_channel_of(peer);
    return rx_outbox_reach(channel, &channel->goal[level]);
}

static bool is_idle(rx_peer *peer)
{
    rx_channel *channel = rx_channel_of(peer);
    return rx_channel_has_reached(channel, &channel->goal[RX_REMOTE]);
}

static rx_status notify(rx_peer *peer, const rx_op *op)
{
    if (is_idle(peer)) {
        rx_peer_notify_by_cpu(peer, rx_notified_index(op->notifies));
        return peer->win->fault.broken;
    }
    if (op->attempt && op->attempt->in_callback && !peer->on_device)
        return RX_MUST_WAIT;
    return rx_channel_notify(rx_channel_of(peer), op);
}

static rx_status read_journal(rx_peer *peer, uint64_t address, const void *key, void *data,
                              uint64_t bytes)
{
    (void)key;
    return rx_cross_copy(peer->member.pid, false, rx_address(data), address, bytes);
}

static rx_status find_regions(rx_peer *peer, const rx_op *op, bool *covered)
{
    return rx_journal_follow(peer, read_journal, op, covered);
}

const rx_route rx_single_copy_route = {
    .name = "single-copy",
    .kind = RX_SINGLE_COPY,
    .start = rx_inbox_start,
    .stop_polling = rx_inbox_stop,
    .stop = rx_inbox_forget,
    .open = rx_outbox_open,
    .close = rx_outbox_close,
    .submit = submit,
    .notify = notify,
    .push = push,
    .wait = wait_for_peer,
    .is_idle = is_idle,
    .find_regions = find_regions,
};

static rx_status signal_in_batch(rx_peer *peer, size_t word, uint64_t delta)
{
    if (is_idle(peer))
        return rx_cpu_notify(peer, word, delta);
    return rx_channel_signal(rx_channel_of(peer), word, delta);
}

const rx_sync rx_single_copy_sync = {
    .by_cpu = true,
    .lock = rx_cpu_lock,
    .unlock = rx_cpu_unlock,
    .signal = signal_in_batch,
    .notify = rx_cpu_notify,
    .swap = rx_cpu_swap,
};
