/* Access epochs: which peers this rank may reach now, and under what lock.
 *
 * A peer is opened by its lock or by a start, or else on first use in a fence or lock_all epoch, so
 * that an epoch costs nothing for the ranks that it need not ask. */
#ifndef RX_EPOCH_EPOCH_H
#define RX_EPOCH_EPOCH_H

#include "epoch/state.h"
#include "route/sync/sync.h"
#include "window/fault.h"
#include "window/wait.h"

rx_status rx_epoch_admit_slowly(rx_window *win, int rank, const char *call, rx_peer **found);

/* Gives the peer for a data call, or refuses the call. RX_ERR_SYNC is left for the caller to
 * explain. */
RX_INLINE rx_status rx_epoch_admit(rx_window *win, int rank, const char *call, rx_peer **peer)
{
    *peer = rx_peer_find(win, rank);
    if (RX_LIKELY(rx_target_is_open(*peer)))
        return RX_OK;
    return rx_epoch_admit_slowly(win, rank, call, peer);
}

/* Refuses a rank that the window does not have. */
rx_status rx_epoch_refuse_rank(const rx_window *win, int rank, const char *call);

/* Says in words which access epoch is open. */
const char *rx_epoch_describe(const rx_window *win);

/* Refuses a call because of the access epoch that is open, or because none is. */
rx_status rx_epoch_refuse(const rx_window *win, const char *call);

RX_INLINE void rx_epoch_set_access(rx_epochs *epochs, rx_access access)
{
    atomic_store_explicit(&epochs->access, access, memory_order_release);
}

RX_INLINE void rx_epoch_set_phase(rx_peer *peer, rx_target_phase phase)
{
    rx_target *target = rx_target_of(peer);
    bool open = phase == RX_TARGET_OPEN && peer->win->takes_shortcuts;
    uint64_t size = open && peer->mapped && !peer->on_device ? peer->size : 0;
    bool by_cpu = rx_accumulates_by_cpu(peer->win);
    atomic_store_explicit(&target->direct_size, size, memory_order_release);
    atomic_store_explicit(&target->direct_update_size, by_cpu ? size : 0, memory_order_release);
    if (rx_link_of(peer)->batches)
        atomic_store_explicit(&target->batched_size, open ? rx_peer_limit(peer) : 0,
                              memory_order_release);
    atomic_store_explicit(&target->phase, phase, memory_order_release);
}

/* Adds a peer to those that the end of the epoch closes. */
RX_INLINE void rx_epoch_enlist(rx_peer *peer)
{
    rx_epochs *epochs = rx_epochs_of(peer->win);
    RX_ASSERT(epochs->opened != peer);
    rx_target_of(peer)->next_opened = epochs->opened;
    epochs->opened = peer;
}

/* Takes the lock that the target's `holder` names. If it may be `lazy`, it need not be held yet. */
RX_INLINE rx_status rx_epoch_acquire(rx_peer *peer, bool lazy)
{
    rx_target *target = rx_target_of(peer);
    RX_ASSERT(target->phase == RX_TARGET_OPENING && !target->held);
    if (rx_sync_lock_at_once(peer, RX_WORD(lock), target->holder)) {
        target->held = target->holder;
        return RX_OK;
    }
    /* Memory that the user can load from is not protected by a lock that is only on its way. */
    lazy = lazy && !(peer->state && rx_epochs_of(peer->win)->queried);
    rx_status status = rx_sync_lock_slowly(peer, RX_WORD(lock), target->holder, lazy);
    target->held = status ? 0 : target->holder;
    return status || lazy ? status : rx_sync_wait_for_grant(peer);
}

/* Returns whether an epoch may begin although another is `open`. A fence with no operations since
 * is as good as none. Otherwise, if that is tolerated, this completes and closes the other. */
bool rx_epoch_make_way(rx_window *win, rx_access open, const char *call);

/* Closes the enlisted peers, and goes over to another kind of epoch. */
void rx_epoch_close_all(rx_window *win, rx_access next);

#endif
