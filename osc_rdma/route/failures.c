#include "route/failures.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "core/part.h"
#include "host/failures.h"
#include "host/finalize.h"
#include "progress/defer.h"
#include "route/route.h"
#include "route/transfer/transfer.h"
#include "window/fault.h"
#include "window/peer_set.h"
#include "window/table.h"

enum {
    REVIEW_NANOSECONDS = 10000000
};

static _Atomic bool watching, has_loss;

static bool has_died(uint32_t pid)
{
    return kill((pid_t)pid, 0) && errno == ESRCH;
}

static bool has_work(rx_peer *peer)
{
    return !rx_backlog_is_empty(peer) || !rx_link_of(peer)->route->is_idle(peer);
}

static void for_ready_windows(void (*function)(rx_window *))
{
    uint32_t place = 0;
    for (rx_window *win; (win = rx_windows_acquire_next(&place)); rx_windows_release(win)) {
        if (win->ready)
            function(win);
    }
}

static void review(rx_window *win)
{
    int failures = rx_count_failed();
    ompi_group_t *group = win->ompi_win->w_group;
    if (win->fault.failures_seen != failures && rx_failed_rank(group) >= 0)
        win->fault.has_dead = true;
    win->fault.failures_seen = failures;
    if (!win->fault.has_dead)
        return;
    for (rx_peer *peer = rx_newest_peer(win); peer; peer = peer->older) {
        if (rx_rank_has_failed(group, peer->rank) && has_work(peer))
            rx_window_break(win, peer->rank, RX_ERR_PROC_FAILED);
    }
    rx_transfers_give_up_dead(win);
}

static rx_work_state watch(void *unused)
{
    (void)unused;
    static uint64_t next_review;
    uint64_t now = rx_nanoseconds();
    if (now < next_review)
        return RX_WORK_IDLE;
    next_review = now + REVIEW_NANOSECONDS;
    if (rx_count_failed())
        for_ready_windows(review);
    return RX_WORK_IDLE;
}

void rx_failures_watch(void)
{
    if (!rx_ompi_tolerates_faults() || watching)
        return;
    rx_mutex_holder = (uint32_t)getpid();
    rx_holder_has_died = has_died;
    rx_defer_once(&watching, &watching, watch, NULL);
}

/* Once is enough, since a transfer that is posted to a lost endpoint fails at once. */
static rx_work_state give_up_lost(void *unused)
{
    (void)unused;
    has_loss = false;
    for_ready_windows(rx_transfers_give_up_dead);
    return RX_WORK_DONE;
}

void rx_failures_note_loss(void)
{
    if (!rx_ompi_is_closing())
        rx_defer_once(&has_loss, &has_loss, give_up_lost, NULL);
}

static void stop_part(void)
{
    if (atomic_exchange(&has_loss, false))
        rx_defer_cancel(&has_loss);
    if (atomic_exchange(&watching, false))
        rx_defer_cancel(&watching);
}

RX_PART(RX_STAGE_FAILURES, NULL, stop_part);
