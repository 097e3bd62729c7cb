/* A target cannot post to an origin again before that origin has completed, so one bit for each
 * pair holds every post that can be early. Likewise no complete can come before its post, so one
 * running count of them is enough. */
#include "epoch/pscw.h"

#include "epoch/epoch.h"
#include "epoch/party.h"
#include "route/state.h"

static rx_status depart(rx_window *win, const rx_party *party, rx_status status)
{
    for (int i = 0; !status && i < party->count; i++)
        status = rx_state_depart(win->peers[party->ranks[i]]);
    return status;
}

rx_status rx_win_post(rx_window *win, ompi_group_t *group, bool unchecked)
{
    static const char call[] = "MPI_Win_post";
    rx_epochs *epochs = &win->epochs;
    if (epochs->posted)
        return rx_fail(win, RX_ERR_SYNC, call, "the epoch of an earlier MPI_Win_post is open");
    rx_status status = rx_party_set(win, &epochs->origins, group, call);
    if (status)
        return status;

    rx_calling(call);
    epochs->completes += (uint64_t)epochs->origins.count;
    atomic_thread_fence(memory_order_release);
    uint64_t bit = rx_set_bit(win->rank);
    for (int i = 0; !unchecked && !status && i < epochs->origins.count; i++) {
        rx_peer *peer = win->peers[epochs->origins.ranks[i]];
        peer->posts_sent = !peer->posts_sent;
        status = rx_state_signal(peer, rx_post_word(win->rank), peer->posts_sent ? bit : -bit);
    }
    status = rx_first_error(status, win->fault.broken);
    epochs->posted = !status;
    return status ? rx_window_conclude(win, call, status) : RX_OK;
}

static rx_status await_post(rx_peer *peer)
{
    rx_window *win = peer->win;
    const rx_word *word = rx_state_word(win->state, rx_post_word(peer->rank));
    peer->posts_received = !peer->posts_received;
    rx_status status = RX_OK;
    for (rx_waiter waiter = rx_waiter_for(win, peer->rank, RX_FOR_POST);
         !status && !(*word & rx_set_bit(peer->rank)) == peer->posts_received;)
        status = rx_waiter_pause(&waiter);
    return status;
}

rx_status rx_win_start(rx_window *win, ompi_group_t *group, bool unchecked)
{
    static const char call[] = "MPI_Win_start";
    rx_epochs *epochs = &win->epochs;
    if (epochs->started)
        return rx_fail(win, RX_ERR_SYNC, call, "the epoch of an earlier MPI_Win_start is open");
    /* Inside a lock, the targets that it does not cover are reached as if no epoch were open. */
    rx_access open = epochs->access;
    bool locked = open >= RX_ACCESS_LOCK;
    if (locked ? !rx_tolerate(win, RX_LOOSE_LOCK_AND_START, call)
               : open != RX_ACCESS_NONE && !rx_epoch_make_way(win, open, call))
        return rx_epoch_refuse(win, call);
    rx_status status = rx_party_set(win, &epochs->targets, group, call);
    if (status)
        return status;

    rx_calling(call);
    if (!locked)
        rx_epoch_set_access(epochs, RX_ACCESS_START);
    for (int i = 0; i < epochs->targets.count; i++) {
        rx_peer *peer = win->peers[epochs->targets.ranks[i]];
        if (!unchecked && !status)
            status = await_post(peer);
        if (locked)
            continue;
        rx_epoch_enlist(peer);
        rx_epoch_set_phase(peer, RX_PEER_OPEN);
    }
    epochs->started = !status && !win->fault.broken;
    if (epochs->started)
        return RX_OK;
    if (!locked)
        rx_epoch_close_all(win, RX_ACCESS_NONE);
    return rx_window_conclude(win, call, status);
}

rx_status rx_win_complete(rx_window *win)
{
    static const char call[] = "MPI_Win_complete";
    const rx_party *targets = &win->epochs.targets;
    if (!win->epochs.started)
        return rx_epoch_refuse(win, call);
    rx_calling(call);
    rx_status status = rx_route_flush_all(win, win->plan.uses_rdma ? RX_REMOTE : RX_LOCAL);
    for (int i = 0; !status && i < targets->count; i++)
        status =
            rx_state_signal_behind(win->peers[targets->ranks[i]], offsetof(rx_state, completes), 1);
    status = depart(win, targets, status);
    win->epochs.started = false;
    if (win->epochs.access == RX_ACCESS_START)
        rx_epoch_close_all(win, RX_ACCESS_NONE);
    rx_window_tick_seldom(win, &win->ticks);
    return rx_window_conclude(win, call, status);
}

static rx_status refuse_unposted(const rx_window *win, const char *call)
{
    return rx_fail(win, RX_ERR_SYNC, call, "no epoch of MPI_Win_post is open");
}

rx_status rx_win_wait(rx_window *win)
{
    static const char call[] = "MPI_Win_wait";
    if (!win->epochs.posted)
        return refuse_unposted(win, call);
    rx_calling(call);
    rx_status status = rx_waiter_reach(rx_waiter_for(win, RX_ANY_RANK, RX_FOR_COMPLETES),
                                       &win->state->completes, win->epochs.completes);
    win->epochs.posted = false;
    rx_window_tick_seldom(win, &win->ticks);
    return rx_window_conclude(win, call, status);
}

rx_status rx_win_test(rx_window *win, int *flag)
{
    static const char call[] = "MPI_Win_test";
    if (!win->epochs.posted)
        return refuse_unposted(win, call);
    opal_progress();
    rx_status status = rx_window_listen(win);
    *flag = status || win->state->completes >= win->epochs.completes;
    win->epochs.posted = !*flag;
    return rx_window_conclude(win, call, status);
}
