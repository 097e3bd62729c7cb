#include "route/transfer.h"

#include <stdlib.h>

#include "core/fiber.h"
#include "route/route.h"
#include "window/fault.h"

enum {
    SMALL_COUNT = 256,
    LARGE_COUNT = 32,
    OWN_TURNS = 512,
    HOST_TURN = 32,
    FIBER_PATIENCE = 1000000, /* nanoseconds */
    POOL_BYTES = SMALL_COUNT * RX_SMALL_BOUNCE + LARGE_COUNT * RX_LARGE_BOUNCE,
};

typedef struct rx_bounce_pool {
    rx_mutex mutex;
    rx_transfer *free[2]; /* small and large */
    unsigned windows;
    rx_segment memory;
    rx_handle *registration;
    rx_transfer transfers[SMALL_COUNT + LARGE_COUNT];
} pool;

static rx_mutex pools_mutex;

static void give_back(pool *self, rx_transfer *transfer)
{
    rx_mutex_enter(&self->mutex);
    transfer->next = self->free[transfer->large];
    self->free[transfer->large] = transfer;
    rx_mutex_leave(&self->mutex);
}

static void pool_delete(const rx_rail *rail, pool *self)
{
    rx_rail_deregister(rail, &self->registration);
    rx_segment_release(&self->memory);
    free(self);
}

static pool *pool_new(const rx_rail *rail)
{
    pool *self = calloc(1, sizeof *self);
    if (!self)
        return NULL;
    if (rx_segment_private(&self->memory, POOL_BYTES, 0, true) ||
        rx_rail_register(rail, rx_address(self->memory.memory), POOL_BYTES,
                         MCA_BTL_REG_FLAG_ACCESS_ANY, &self->registration)) {
        pool_delete(rail, self);
        return NULL;
    }
    unsigned char *bounce = self->memory.memory;
    for (int i = 0; i < SMALL_COUNT + LARGE_COUNT; i++) {
        rx_transfer *transfer = &self->transfers[i];
        transfer->large = i >= SMALL_COUNT;
        transfer->bounce = bounce;
        bounce += transfer->large ? RX_LARGE_BOUNCE : RX_SMALL_BOUNCE;
        give_back(self, transfer);
    }
    return self;
}

rx_status rx_transfers_start(rx_window *win)
{
    rx_rail *rail = win->plan.rail;
    rx_mutex_enter(&pools_mutex);
    if (!rail->pool)
        rail->pool = pool_new(rail);
    win->pool = rail->pool;
    if (win->pool)
        win->pool->windows++;
    rx_mutex_leave(&pools_mutex);
    return win->pool ? RX_OK : RX_ERR_MEMORY;
}

/* A task that yields may hold the target's update lock for as long as the program computes. So it
 * yields only to a transport that does not answer, as a software provider whose target is away. */
static bool stays_on_fiber(rx_waiter *waiter)
{
    if (!waiter->since)
        rx_waiter_look(waiter);
    return rx_nanoseconds() - waiter->since < FIBER_PATIENCE;
}

/* Most turns ask only our BTL, since the host's progress may make a system call for another. */
void rx_transfer_pause(rx_waiter *waiter)
{
    mca_btl_base_component_progress_fn_t progress =
        waiter->win->plan.rail->btl->btl_component->btl_progress;
    unsigned *turns = &waiter->turns;
    rx_waiter_begin_turn(waiter);
    if (progress && rx_fiber_is_running() && stays_on_fiber(waiter)) {
        rx_relax(turns);
        progress();
    } else if (progress && !rx_fiber_is_running() && *turns < OWN_TURNS &&
               *turns % HOST_TURN != HOST_TURN - 1) {
        ++*turns;
        progress();
    } else {
        rx_pause(turns);
    }
    rx_waiter_end_turn(waiter);
}

void rx_transfers_await(rx_peer *peer, rx_pending *unfinished)
{
    rx_pending_mark mark = rx_pending_now(unfinished);
    for (rx_waiter waiter = rx_transfer_waiter(peer); !rx_pending_has_passed(unfinished, &mark);)
        rx_transfer_pause(&waiter);
}

/* A BTL completes every operation, if only with an error, so this ends in a broken window too. */
void rx_transfers_settle(rx_window *win)
{
    for (rx_waiter waiter = rx_waiter_for(win, RX_ANY_RANK, RX_FOR_TRANSFERS); win->unsent;)
        rx_transfer_pause(&waiter);
}

void rx_transfers_stop(rx_window *win)
{
    if (!win->pool)
        return;
    rx_mutex_enter(&pools_mutex);
    if (--win->pool->windows == 0) {
        pool_delete(win->plan.rail, win->pool);
        win->plan.rail->pool = NULL;
    }
    rx_mutex_leave(&pools_mutex);
    win->pool = NULL;
}

rx_transfer *rx_transfer_take(rx_peer *peer, uint64_t bytes)
{
    pool *self = peer->win->pool;
    rx_transfer **list = &self->free[bytes > RX_SMALL_BOUNCE], *transfer;
    for (rx_waiter waiter = rx_waiter_for(peer->win, RX_ANY_RANK, RX_FOR_TRANSFERS);;
         rx_transfer_pause(&waiter)) {
        rx_mutex_enter(&self->mutex);
        transfer = *list;
        if (transfer)
            *list = transfer->next;
        rx_mutex_leave(&self->mutex);
        if (transfer)
            break;
    }
    memset(&transfer->peer, 0, offsetof(rx_transfer, remote_handle) - offsetof(rx_transfer, peer));
    transfer->peer = peer;
    rx_count(&peer->win->unsent, 1);
    return transfer;
}

static void release(rx_transfer *transfer)
{
    rx_window *win = transfer->peer->win;
    rx_count(&transfer->uses, 1);
    give_back(win->pool, transfer);
    rx_count(&win->unsent, -1);
}

/* Only a put from a bounce buffer leaves the user's buffers free at once. */
static bool holds_user_buffer(const rx_transfer *transfer)
{
    return !transfer->writing || transfer->direct;
}

static void complete(rx_transfer *transfer, bool well)
{
    rx_peer *peer = transfer->peer;
    rx_traffic *traffic = transfer->traffic;
    transfer->status = well ? RX_OK : rx_window_break(peer->win, peer->rank, RX_ERR_TRANSPORT);
    if (transfer->awaited) {
        atomic_store_explicit(&transfer->done, true, memory_order_release);
        return;
    }
    if (well && transfer->to.count)
        rx_copy_vector(&transfer->to, &transfer->from);
    rx_rail_deregister(peer->win->plan.rail, &transfer->registration);
    rx_completion_drop(transfer->completion, transfer->status);
    if (traffic) {
        rx_count(&traffic->writes, transfer->writing);
        if (holds_user_buffer(transfer))
            rx_pending_drop(&traffic->unfinished[RX_LOCAL], transfer->halves[RX_LOCAL]);
        rx_pending_drop(&traffic->unfinished[RX_REMOTE], transfer->halves[RX_REMOTE]);
    }
    release(transfer);
}

static void on_completion(rx_btl *btl, rx_endpoint *endpoint, void *address, rx_handle *handle,
                          void *transfer, void *unused, int status)
{
    (void)btl;
    (void)endpoint;
    (void)address;
    (void)handle;
    (void)unused;
    complete(transfer, status == OPAL_SUCCESS);
}

/* Deals with what a post returned, and says whether to post again. After a 0, the transfer may be
 * another thread's already. */
static bool must_retry(rx_transfer *transfer, int code, rx_waiter *waiter)
{
    if (code == OPAL_SUCCESS)
        return false;
    if (rx_btl_is_busy(code) && !rx_waiter_pause(waiter))
        return true;
    complete(transfer, code == 1);
    return false;
}

static rx_handle *keep_handle(rx_transfer *transfer, const rx_handle *handle)
{
    const rx_rail *rail = transfer->peer->win->plan.rail;
    if (!rx_rail_registers(rail))
        return NULL;
    return memcpy(transfer->remote_handle, handle, rail->handle_size);
}

bool rx_transfer_move(rx_transfer *transfer, bool writing, rx_remote remote, uint64_t bytes)
{
    rx_window *win = transfer->peer->win;
    rx_btl *btl = win->plan.rail->btl;
    void *local = transfer->direct ? rx_pointer(transfer->direct) : transfer->bounce;
    rx_handle *local_handle = transfer->direct ? transfer->registration : win->pool->registration;
    rx_handle *remote_handle = keep_handle(transfer, remote.handle);
    transfer->writing = writing;
    rx_completion_hold(transfer->completion);
    if (holds_user_buffer(transfer))
        transfer->halves[RX_LOCAL] = rx_pending_add(&transfer->traffic->unfinished[RX_LOCAL]);
    transfer->halves[RX_REMOTE] = rx_pending_add(&transfer->traffic->unfinished[RX_REMOTE]);
    uint64_t uses = transfer->uses;

    for (rx_waiter waiter = rx_transfer_waiter(transfer->peer);;
         rx_tally(&win->retries[writing], 1)) {
        int code = (writing ? btl->btl_put : btl->btl_get)(
            btl, remote.endpoint, local, remote.address, local_handle, remote_handle, bytes, 0,
            MCA_BTL_NO_ORDER, on_completion, transfer, NULL);
        if (!must_retry(transfer, code, &waiter))
            return transfer->uses != uses;
    }
}

static int post_atomic(rx_transfer *transfer, rx_remote remote, const rx_atomic *atomic)
{
    const rx_window *win = transfer->peer->win;
    rx_btl *btl = rx_rail_at(transfer->peer->state_link.state_btl_index)->btl;
    rx_handle *local = win->pool->registration, *handle = keep_handle(transfer, remote.handle);
    int flags = atomic->narrow ? MCA_BTL_ATOMIC_FLAG_32BIT : 0;
    if (atomic->compares)
        return btl->btl_atomic_cswap(btl, remote.endpoint, transfer->bounce, remote.address, local,
                                     handle, atomic->expected, atomic->operand, flags,
                                     MCA_BTL_NO_ORDER, on_completion, transfer, NULL);
    return btl->btl_atomic_fop(btl, remote.endpoint, transfer->bounce, remote.address, local,
                               handle, atomic->op, atomic->operand, flags, MCA_BTL_NO_ORDER,
                               on_completion, transfer, NULL);
}

rx_status rx_transfer_atomic(rx_peer *peer, rx_remote remote, rx_atomic atomic, uint64_t *old)
{
    rx_transfer *transfer = rx_transfer_take(peer, sizeof *old);
    rx_waiter waiter = rx_transfer_waiter(peer);
    transfer->awaited = old != NULL;
    while (must_retry(transfer, post_atomic(transfer, remote, &atomic), &waiter))
        continue;
    if (!old)
        return RX_OK;

    rx_tally(&peer->round_trips[RX_RDMA], 1);
    while (!atomic_load_explicit(&transfer->done, memory_order_acquire))
        rx_transfer_pause(&waiter);
    uint32_t narrow;
    memcpy(&narrow, transfer->bounce, sizeof narrow);
    memcpy(old, transfer->bounce, sizeof *old);
    if (atomic.narrow)
        *old = narrow;
    rx_status status = transfer->status;
    release(transfer);
    return status;
}
