#include "route/transfer/transfer.h"

#include <inttypes.h>

#include "host/failures.h"
#include "net/networks.h"
#include "route/state.h"
#include "window/fault.h"

static rx_waiter waiter_for(const rx_peer *peer)
{
    return rx_waiter_for(peer->win, peer->rank, RX_FOR_TRANSFERS);
}

/* Most turns ask only our network, since Open MPI's progress may make a system call for another. */
void rx_transfers_pause(rx_waiter *waiter)
{
    rx_waiter_begin_turn(waiter);
    rx_pause_for(waiter->win->memory.rma->progress, &waiter->turns);
    rx_waiter_end_turn(waiter);
}

void rx_transfers_await(rx_peer *peer, rx_pending *unfinished)
{
    rx_pending_mark mark = rx_pending_now(unfinished);
    for (rx_waiter waiter = waiter_for(peer); !rx_pending_has_passed(unfinished, &mark);)
        rx_transfers_pause(&waiter);
}

/* Every operation is completed or given up, so this ends in a broken window too. */
void rx_transfers_drain(rx_window *win)
{
    for (rx_waiter waiter = rx_waiter_for(win, RX_ANY_RANK, RX_FOR_TRANSFERS);
         rx_routing_of(win)->unfinished;)
        rx_transfers_pause(&waiter);
}

static void release(rx_transfer *transfer)
{
    rx_routing *routing = rx_routing_of(transfer->peer->win);
    RX_ASSERT(routing->unfinished > 0);
    rx_count(&transfer->uses, 1);
    if (RX_LIKELY(!transfer->given_up))
        rx_pool_give_back(routing->pool, transfer);
    rx_count(&routing->unfinished, -1);
}

/* Every transfer holds the user's buffer until it finishes, except a put from a bounce buffer. */
static bool holds_user_buffer(const rx_transfer *transfer)
{
    return !transfer->writing || transfer->direct;
}

static void finish(rx_transfer *transfer, rx_status status)
{
    rx_peer *peer = transfer->peer;
    rx_traffic *traffic = transfer->traffic;
    transfer->status = status ? rx_window_break(peer->win, peer->rank, status) : RX_OK;
    if (transfer->awaited) {
        atomic_store_explicit(&transfer->done, true, memory_order_release);
        return;
    }
    if (transfer->signals)
        rx_pending_drop(&rx_link_of(peer)->signals, transfer->halves[0]);
    if (!status && transfer->to.count)
        rx_copy_vector(&transfer->to, &transfer->from);
    rx_deregister(peer->win->memory.rma, &transfer->registration);
    rx_completion_drop(transfer->completion, transfer->status);
    if (traffic) {
        rx_count(&traffic->writes, transfer->writing);
        if (holds_user_buffer(transfer))
            rx_pending_drop(&traffic->unfinished[RX_LOCAL], transfer->halves[RX_LOCAL]);
        rx_pending_drop(&traffic->unfinished[RX_REMOTE], transfer->halves[RX_REMOTE]);
    }
    release(transfer);
}

static void complete(rx_rma_request *request, bool well)
{
    finish((rx_transfer *)request, well ? RX_OK : RX_ERR_TRANSPORT);
}

/* Either this or rx_transfers_give_up_dead finishes a transfer, whichever comes first. */
static void complete_unless_given_up(rx_rma_request *request, bool well)
{
    if (atomic_exchange(&((rx_transfer *)request)->posted, false))
        complete(request, well);
}

/* Why a transfer may never finish, or RX_OK. A rank's state is reached through its leader. */
static rx_status fate_of(const rx_transfer *transfer, const rx_peer *peer)
{
    const rx_rma *rma = peer->win->memory.rma;
    const rx_endpoint *endpoint = transfer->request.remote.endpoint;
    int rank = endpoint == peer->data_endpoint ? peer->rank : peer->member.leader;
    if (rx_ompi_tolerates_faults() && rx_rank_has_failed(peer->win->ompi_win->w_group, rank))
        return RX_ERR_PROC_FAILED;
    return rma->can.may_never_finish && rma->ops->is_lost(endpoint) ? RX_ERR_TRANSPORT : RX_OK;
}

void rx_transfers_give_up_dead(rx_window *win)
{
    rx_pool *pool = rx_routing_of(win)->pool;
    for (rx_transfer *each = pool ? rx_pool_newest(pool) : NULL; each; each = each->older) {
        uint64_t uses = each->uses;
        rx_peer *peer = each->posted ? each->peer : NULL;
        rx_status fate = peer && peer->win == win ? fate_of(each, peer) : RX_OK;
        if (!fate || each->uses != uses || !atomic_exchange(&each->posted, false))
            continue;
        each->given_up = true;
        rx_pool_replace(pool, each);
        finish(each, fate);
    }
}

static rx_transfer *take_if_free(rx_peer *peer, uint64_t bytes)
{
    rx_routing *routing = rx_routing_of(peer->win);
    rx_transfer *transfer = rx_pool_take(routing->pool, bytes);
    if (transfer) {
        transfer->peer = peer;
        rx_count(&routing->unfinished, 1);
    }
    return transfer;
}

rx_transfer *rx_transfer_take(rx_peer *peer, uint64_t bytes)
{
    rx_transfer *transfer;
    for (rx_waiter waiter = rx_waiter_for(peer->win, RX_ANY_RANK, RX_FOR_TRANSFERS);
         !(transfer = take_if_free(peer, bytes));)
        rx_transfers_pause(&waiter);
    return transfer;
}

rx_transfer *rx_transfer_try(rx_peer *peer, uint64_t bytes)
{
    rx_transfer *transfer = take_if_free(peer, bytes);
    if (transfer)
        transfer->tries_once = true;
    return transfer;
}

static void prepare_request(rx_transfer *transfer, const rx_rma *rma, rx_remote remote,
                            uint64_t bytes)
{
    RX_ASSERT_OUTSIDE(RX_IN_MUTEX);
    remote.key = rma->can.registers && remote.key
                     ? memcpy(transfer->key, remote.key, rma->can.key_size)
                     : NULL;
    bool may_be_given_up = rx_ompi_tolerates_faults() || rma->can.may_never_finish;
    transfer->request = (rx_rma_request){
        .complete = may_be_given_up ? complete_unless_given_up : complete,
        .remote = remote,
        .local = transfer->direct ? rx_pointer(transfer->direct) : transfer->bounce,
        .registration = transfer->direct ? transfer->registration : transfer->bounce_registration,
        .bytes = bytes,
    };
    if (may_be_given_up)
        transfer->posted = true;
}

typedef rx_posting poster(const rx_rma *rma, rx_rma_request *request);

/* Posts `atomic` if there is one, and otherwise calls `other`. Returns false if the transfer was
 * withdrawn. Once posted, it may be another thread's already. */
static bool post(rx_transfer *transfer, const rx_rma *rma, poster *other, const rx_atomic *atomic)
{
    static const char *const outcomes[] = {[RX_POSTED] = "posted",
                                           [RX_FINISHED] = "finished",
                                           [RX_BUSY] = "busy",
                                           [RX_FAILED] = "failed"};
    uint64_t bytes = transfer->request.bytes;
    rx_posting posting;
    rx_waiter waiter = waiter_for(transfer->peer);
    do {
        rx_defer_bar_blocking_work(1);
        posting = atomic ? rma->ops->atomic(rma, &transfer->request, atomic)
                         : other(rma, &transfer->request);
        rx_defer_bar_blocking_work(-1);
        RX_TRACE_NETWORK(rma->title, "%" PRIu64 " bytes with rank %d: %s", bytes, waiter.rank,
                         outcomes[posting]);
        if (posting == RX_POSTED)
            return true;
        if (posting == RX_BUSY && !atomic && transfer->request.bytes)
            rx_tally(&rx_routing_of(waiter.win)->retries[transfer->writing], 1);
    } while (posting == RX_BUSY && !transfer->tries_once && !rx_waiter_pause(&waiter));
    bool withdrawn = posting == RX_BUSY && transfer->tries_once;
    if (withdrawn)
        transfer->to.count = 0;
    transfer->request.complete(&transfer->request, posting == RX_FINISHED || withdrawn);
    return !withdrawn;
}

static void count_as_traffic(rx_transfer *transfer)
{
    rx_traffic *traffic = transfer->traffic;
    if (traffic && holds_user_buffer(transfer))
        transfer->halves[RX_LOCAL] = rx_pending_add(&traffic->unfinished[RX_LOCAL]);
    if (traffic)
        transfer->halves[RX_REMOTE] = rx_pending_add(&traffic->unfinished[RX_REMOTE]);
}

rx_posting rx_transfer_move(rx_transfer *transfer, bool writing, rx_remote remote, uint64_t bytes)
{
    const rx_peer *peer = transfer->peer;
    const rx_rma *rma = rx_networks_rma(peer->data_btl_index);
    RX_ASSERT(bytes <= (writing ? rma->can.put_limit : rma->can.get_limit));
    RX_ASSERT((remote.address | bytes) % (writing ? rma->can.put_unit : rma->can.get_unit) == 0);
    RX_TRACE(RX_LOG_TRANSPORT, peer->win, "%s of %" PRIu64 " bytes at %#" PRIx64 " of rank %d",
             writing ? "put" : "get", bytes, remote.address, peer->rank);
    prepare_request(transfer, rma, remote, bytes);
    transfer->writing = writing;
    rx_completion_hold(transfer->completion);
    count_as_traffic(transfer);
    uint64_t uses = transfer->uses;
    if (!post(transfer, rma, writing ? rma->ops->put : rma->ops->get, NULL))
        return RX_BUSY;
    return transfer->uses != uses ? RX_FINISHED : RX_POSTED;
}

bool rx_transfer_probe(rx_peer *peer, rx_remote remote, rx_completion *completion)
{
    uint64_t unit = peer->win->memory.rma->can.get_unit;
    rx_transfer *transfer = rx_transfer_try(peer, unit);
    if (!transfer)
        return false;
    transfer->completion = completion;
    remote.address = rx_round_down(remote.address, unit);
    return rx_transfer_move(transfer, false, remote, unit) != RX_BUSY;
}

static void await_done(const rx_transfer *transfer)
{
    for (rx_waiter waiter = waiter_for(transfer->peer);
         !atomic_load_explicit(&transfer->done, memory_order_acquire);)
        rx_transfers_pause(&waiter);
}

static bool post_atomic(rx_transfer *transfer, rx_remote remote, rx_atomic atomic)
{
    const rx_peer *peer = transfer->peer;
    const rx_rma *rma = rx_networks_rma(peer->state_link.state_btl_index);
    RX_ASSERT(rx_rma_has_atomic(rma, atomic.code));
    RX_TRACE(RX_LOG_TRANSPORT, peer->win, "atomic at %#" PRIx64 " of rank %d", remote.address,
             peer->rank);
    prepare_request(transfer, rma, remote, atomic.narrow ? sizeof(uint32_t) : sizeof(uint64_t));
    return post(transfer, rma, NULL, &atomic);
}

bool rx_transfer_notify(rx_peer *peer, uint32_t index, rx_traffic *traffic, bool may_wait)
{
    rx_transfer *transfer = (may_wait ? rx_transfer_take : rx_transfer_try)(peer, sizeof(uint64_t));
    if (!transfer)
        return false;
    transfer->traffic = traffic;
    count_as_traffic(transfer);
    size_t word = rx_counter_word(peer->win->peer_slots, peer->win->counter_room + index);
    return post_atomic(transfer, rx_peer_state_at(peer, word),
                       (rx_atomic){.code = RX_SUM, .operand = 1});
}

void rx_transfer_signal(rx_peer *peer, size_t word, uint64_t delta)
{
    rx_transfer *transfer = rx_transfer_take(peer, sizeof delta);
    transfer->signals = !peer->win->memory.rma->can.sends_when_posted;
    if (transfer->signals)
        transfer->halves[0] = rx_pending_add(&rx_link_of(peer)->signals);
    post_atomic(transfer, rx_peer_state_at(peer, word),
                (rx_atomic){.code = RX_SUM, .operand = delta});
}

rx_status rx_transfers_await_signals(rx_peer *peer)
{
    rx_transfers_await(peer, &rx_link_of(peer)->signals);
    return peer->win->fault.broken;
}

rx_status rx_transfer_atomic(rx_peer *peer, rx_remote remote, rx_atomic atomic, uint64_t *old)
{
    rx_transfer *transfer = rx_transfer_take(peer, sizeof *old);
    transfer->awaited = true;
    post_atomic(transfer, remote, atomic);
    rx_count_round_trip(peer, RX_RDMA);
    await_done(transfer);
    uint32_t narrow;
    memcpy(&narrow, transfer->bounce, sizeof narrow);
    memcpy(old, transfer->bounce, sizeof *old);
    if (atomic.narrow)
        *old = narrow;
    rx_status status = transfer->status;
    release(transfer);
    return status;
}

rx_status rx_transfer_read(rx_peer *peer, rx_remote remote, void *data, uint64_t bytes)
{
    const rx_rma *rma = peer->win->memory.rma;
    uint64_t limit = rx_min(rma->can.get_limit, RX_LARGE_BOUNCE), start = remote.address;
    rx_traffic traffic = {0};
    for (uint64_t done = 0; done < bytes;) {
        remote.address = rx_round_down(start + done, rma->can.get_unit);
        uint64_t lead = start + done - remote.address, range = rx_min(bytes - done, limit - lead);
        uint64_t length = rx_round_up(lead + range, rma->can.get_unit);
        rx_transfer *transfer = rx_transfer_take(peer, length);
        transfer->traffic = &traffic;
        transfer->to = (rx_vector){rx_address(data) + done, 0, range, 1};
        transfer->from = (rx_vector){rx_address(transfer->bounce) + lead, 0, range, 1};
        rx_transfer_move(transfer, false, remote, length);
        done += range;
    }
    rx_count_round_trip(peer, RX_RDMA);
    rx_transfers_await(peer, &traffic.unfinished[RX_REMOTE]);
    return peer->win->fault.broken;
}

void rx_transfers_flush(rx_peer *peer, rx_endpoint *endpoint)
{
    const rx_rma *rma = rx_networks_rma(peer->data_btl_index);
    if (!rma->can.needs_flush)
        return;
    rx_transfer *transfer = rx_transfer_take(peer, 0);
    transfer->awaited = true;
    prepare_request(transfer, rma, (rx_remote){.endpoint = endpoint}, 0);
    post(transfer, rma, rma->ops->flush, NULL);
    await_done(transfer);
    release(transfer);
}

rx_status rx_transfer_write(rx_peer *peer, rx_remote remote, const void *data, uint64_t bytes)
{
    rx_traffic traffic = {0};
    rx_transfer *transfer = rx_transfer_take(peer, bytes);
    transfer->traffic = &traffic;
    memcpy(transfer->bounce, data, bytes);
    bool reported = rx_transfer_move(transfer, true, remote, bytes) == RX_FINISHED;
    rx_count_round_trip(peer, RX_RDMA);
    rx_transfers_await(peer, &traffic.unfinished[RX_REMOTE]);
    rx_transfers_flush(peer, remote.endpoint);
    unsigned char byte;
    if (reported && peer->win->memory.rma->can.flush_may_miss)
        return rx_transfer_read(peer, remote, &byte, sizeof byte);
    return peer->win->fault.broken;
}
