/* Access epochs: which peers this rank may reach now, and under what lock.
 *
 * A peer is opened by its lock or by a start, or else on first use in a fence or lock_all epoch, so
 * that an epoch costs nothing for the ranks that it need not ask. */
#ifndef RX_EPOCH_EPOCH_H
#define RX_EPOCH_EPOCH_H

#include "route/state.h"
#include "window/fault.h"
#include "window/wait.h"

rx_status rx_epoch_admit_slowly(rx_window *win, int rank, const char *call, rx_peer **found);

/* Gives the peer for a data call, or refuses the call. RX_ERR_SYNC is left for the caller to
 * explain. */
RX_INLINE rx_status rx_epoch_admit(rx_window *win, int rank, const char *call, rx_peer **peer)
{
    if (RX_LIKELY(rx_window_has_rank(win, rank))) {
        *peer = atomic_load_explicit(&win->peers[rank], memory_order_acquire);
        if (RX_LIKELY(*peer && (*peer)->phase == RX_PEER_OPEN))
            return RX_OK;
    }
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

RX_INLINE void rx_epoch_set_phase(rx_peer *peer, rx_peer_phase phase)
{
    uint64_t size =
        phase == RX_PEER_OPEN && peer->route == RX_MAPPED && !peer->on_device ? peer->size : 0;
    bool by_cpu = peer->win->plan.domain == RX_DOMAIN_CPU;
    atomic_store_explicit(&peer->direct_size, size, memory_order_release);
    atomic_store_explicit(&peer->direct_update_size, by_cpu ? size : 0, memory_order_release);
    atomic_store_explicit(&peer->phase, phase, memory_order_release);
}

/* Under the mutex: adds a peer to those that the end of the epoch closes. */
RX_INLINE void rx_epoch_enlist(rx_peer *peer)
{
    peer->next_opened = peer->win->epochs.opened;
    peer->win->epochs.opened = peer;
}

/* Takes the lock that `peer->holder` names, unless `unchecked`. One that rides is only sent on its
 * way if it may be `lazy`. */
RX_INLINE rx_status rx_epoch_acquire(rx_peer *peer, bool unchecked, bool lazy)
{
    if (unchecked)
        return RX_OK;
    rx_status status = rx_state_lock(peer, offsetof(rx_state, lock), peer->holder);
    peer->holds_word = !status;
    /* Memory that the user can load from is not protected by a lock that is only on its way. */
    if (rx_state_rides(peer) && !status && (!lazy || (peer->state && peer->win->queried)))
        status = rx_state_confirm(peer);
    return status;
}

/* Returns whether an epoch may begin although another is `open`. A fence with no operations since
 * is as good as none. Otherwise, if that is tolerated, this completes and closes the other. */
bool rx_epoch_make_way(rx_window *win, rx_access open, const char *call);

/* Closes the enlisted peers, and goes over to another kind of epoch. */
void rx_epoch_close_all(rx_window *win, rx_access next);

#endif
