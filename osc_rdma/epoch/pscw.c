/* Post, start, complete and wait. A target cannot post to an origin again before that origin has
 * completed, so one bit for each pair of ranks holds every post that can be early. Likewise no
 * complete can come before its post, so one running count of completes is enough.
 *
 * Where operations go to another node as messages, they wait for the post at their target. */
#include "epoch/pscw.h"

#include <stdio.h>

#include "epoch/epoch.h"
#include "epoch/group.h"
#include "host/failures.h"
#include "window/control_message.h"

enum {
    RANKS_LISTED = 8
};

/* The peer slot of the posts from one of two ranks to the other, or -1 if they go as control
 * messages. */
static int peer_slot_of(const rx_peer *other, int rank, int local_rank)
{
    const rx_window *win = other->win;
    if (RX_LIKELY(win->size == win->peer_slots))
        return rank;
    return other->state && local_rank < win->peer_slots ? local_rank : -1;
}

/* Whether a start need not wait, because its operations wait at the target for the post. That is
 * never so on this node, where the program may load from the target's memory after its start. */
static bool waits_at_target(const rx_peer *peer)
{
    return !peer->state && rx_sync_of(peer)->start;
}

static rx_status send_post(rx_peer *peer)
{
    if (waits_at_target(peer)) {
        rx_sync_of(peer)->post(peer);
        return RX_OK;
    }
    int peer_slot = peer_slot_of(peer, peer->win->rank, peer->win->local_rank);
    if (peer_slot < 0)
        return rx_control_messages_post(peer);
    bool sets = rx_target_of(peer)->posts_sent ^= true;
    uint64_t bit = rx_set_bit(peer_slot);
    return rx_sync_of(peer)->notify(peer, rx_post_word(peer_slot), sets ? bit : -bit);
}

rx_status rx_win_post(rx_window *win, ompi_group_t *group, bool unchecked)
{
    static const char call[] = "MPI_Win_post";
    rx_epochs *epochs = rx_epochs_of(win);
    if (epochs->posted)
        return rx_fail(win, RX_ERR_SYNC, call, "the epoch of an earlier MPI_Win_post is open");
    rx_status status = rx_group_set(win, &epochs->origins, group, call);
    if (status)
        return status;

    rx_calling(call);
    epochs->completes += (uint64_t)epochs->origins.count;
    atomic_thread_fence(memory_order_release);
    for (int i = 0; !unchecked && !status && i < epochs->origins.count; i++)
        status = send_post(epochs->origins.peers[i]);
    for (int i = 0; !unchecked && !status && i < epochs->origins.count; i++) {
        if (!waits_at_target(epochs->origins.peers[i]))
            status = rx_sync_drain_notifications(epochs->origins.peers[i]);
    }
    status = rx_first_error(status, win->fault.broken);
    epochs->posted = !status;
    return status ? rx_window_conclude(win, call, status) : RX_OK;
}

static bool has_posted(rx_peer *peer)
{
    int peer_slot = peer_slot_of(peer, peer->rank, (int)peer->member.local_rank);
    if (peer_slot < 0)
        return rx_control_messages_take_post(peer->win, peer->rank);
    bool set =
        *rx_state_word(peer->win->memory.state, rx_post_word(peer_slot)) & rx_set_bit(peer_slot);
    bool flipped = set != rx_target_of(peer)->posts_received;
    rx_target_of(peer)->posts_received = set;
    return flipped;
}

static rx_status await_post(rx_peer *peer)
{
    rx_status status = RX_OK;
    for (rx_waiter waiter = rx_waiter_for(peer->win, peer->rank, RX_FOR_POST);
         !status && !has_posted(peer);)
        status = rx_waiter_pause(&waiter);
    return status;
}

rx_status rx_win_start(rx_window *win, ompi_group_t *group, bool unchecked)
{
    static const char call[] = "MPI_Win_start";
    rx_epochs *epochs = rx_epochs_of(win);
    if (epochs->started)
        return rx_fail(win, RX_ERR_SYNC, call, "the epoch of an earlier MPI_Win_start is open");
    /* Inside a lock, the targets that it does not cover are reached as if no epoch were open. */
    rx_access open = epochs->access;
    bool locked = open >= RX_ACCESS_LOCK;
    if (locked ? !rx_tolerate(win, RX_LOOSE_LOCK_AND_START, call)
               : open != RX_ACCESS_NONE && !rx_epoch_make_way(win, open, call))
        return rx_epoch_refuse(win, call);
    rx_status status = rx_group_set(win, &epochs->targets, group, call);
    if (status)
        return status;

    rx_calling(call);
    if (!locked)
        rx_epoch_set_access(epochs, RX_ACCESS_START);
    for (int i = 0; i < epochs->targets.count; i++) {
        rx_peer *peer = epochs->targets.peers[i];
        if (!unchecked && !status)
            status = waits_at_target(peer) ? rx_sync_of(peer)->start(peer) : await_post(peer);
        if (locked)
            continue;
        rx_epoch_enlist(peer);
        rx_epoch_set_phase(peer, RX_TARGET_OPEN);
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
    const rx_group *targets = &rx_epochs_of(win)->targets;
    if (!rx_epochs_of(win)->started)
        return rx_epoch_refuse(win, call);
    rx_calling(call);
    rx_status status = rx_sync_prepare_overlap(win);
    for (int i = 0; !status && i < targets->count; i++) {
        rx_peer *peer = targets->peers[i];
        rx_backlog_await(peer);
        status = rx_sync_of(peer)->signal(peer, RX_WORD(completes), 1);
    }
    status = rx_first_error(status, rx_route_complete_all(win, RX_LOCAL));
    for (int i = 0; !status && i < targets->count; i++)
        status = rx_sync_drain_sends(targets->peers[i]);
    rx_epochs_of(win)->started = false;
    if (rx_epochs_of(win)->access == RX_ACCESS_START)
        rx_epoch_close_all(win, RX_ACCESS_NONE);
    rx_window_tick_seldom(win, &win->ticks);
    return rx_window_conclude(win, call, status);
}

static rx_status refuse_unposted(const rx_window *win, const char *call)
{
    return rx_fail(win, RX_ERR_SYNC, call, "no epoch of MPI_Win_post is open");
}

/* One count stands for all completes, so we know how many are due but not whose. */
static void name_origins(const rx_window *win, char *text, size_t capacity)
{
    const rx_group *origins = &rx_epochs_of(win)->origins;
    int due = (int)(rx_epochs_of(win)->completes - win->memory.state->completes);
    int length = origins->count == 1 ? snprintf(text, capacity, "rank ")
                                     : snprintf(text, capacity, "%d of the ranks ", due);
    for (int i = 0; i < origins->count && i < RANKS_LISTED; i++)
        length += snprintf(text + length, capacity - (size_t)length, "%s%d", i ? ", " : "",
                           origins->peers[i]->rank);
    if (origins->count > RANKS_LISTED)
        (void)snprintf(text + length, capacity - (size_t)length, " and %d more",
                       origins->count - RANKS_LISTED);
}

rx_status rx_win_wait(rx_window *win)
{
    static const char call[] = "MPI_Win_wait";
    if (!rx_epochs_of(win)->posted)
        return refuse_unposted(win, call);
    rx_calling(call);
    rx_waiter waiter = rx_waiter_for(win, RX_ANY_RANK, RX_FOR_COMPLETES);
    waiter.name_ranks = name_origins;
    waiter.group = rx_epochs_of(win)->origins.group;
    rx_status status =
        rx_waiter_reach(waiter, &win->memory.state->completes, rx_epochs_of(win)->completes);
    rx_epochs_of(win)->posted = false;
    rx_window_tick_seldom(win, &win->ticks);
    return rx_window_conclude(win, call, status);
}

rx_status rx_win_test(rx_window *win, int *flag)
{
    static const char call[] = "MPI_Win_test";
    if (!rx_epochs_of(win)->posted)
        return refuse_unposted(win, call);
    opal_progress();
    if (win->fault.has_dead && rx_failed_rank(rx_epochs_of(win)->origins.group) >= 0 &&
        win->memory.state->completes < rx_epochs_of(win)->completes)
        rx_window_break(win, RX_ANY_RANK, RX_ERR_PROC_FAILED);
    rx_status status = rx_window_listen(win);
    *flag = status || win->memory.state->completes >= rx_epochs_of(win)->completes;
    rx_epochs_of(win)->posted = !*flag;
    return rx_window_conclude(win, call, status);
}
