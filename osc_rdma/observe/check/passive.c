#include "observe/check/passive.h"

#include "observe/check/active.h"
#include "observe/check/finding.h"
#include "observe/check/pending_op.h"

static bool is_for_all(const rx_call *call)
{
    return call->action == RX_DO_LOCK_ALL || call->action == RX_DO_UNLOCK_ALL ||
           call->action == RX_DO_FLUSH_ALL || call->action == RX_DO_FLUSH_LOCAL_ALL;
}

/* The ranks that a call names; none if its rank is not in the window. */
static rx_ranks ranks_of(const rx_checked *window, const rx_call *call)
{
    if (is_for_all(call))
        return rx_all_ranks(window);
    return rx_window_has_rank(window->win, call->rank) ? (rx_ranks){call->rank, 1}
                                                       : (rx_ranks){0, 0};
}

static rx_checked_lock *lock_of(rx_checked *window, const rx_call *call)
{
    return is_for_all(call) ? &window->lock_all : &window->targets[call->rank].lock;
}

/* Only a lock that is held shows that the last holders have left, so none may be lazy. */
int rx_check_lock(rx_checked *window, const rx_call *call)
{
    rx_check_leave_fence(window);
    rx_clock_settle();
    rx_check_enter();
    rx_checked_lock lock = {rx_clock_now(), rx_site_here(call->name), call->exclusive,
                            call->assertions & MPI_MODE_NOCHECK};
    if (rx_epochs_of(window->win)->no_locks)
        rx_finding_of_call(RX_FOUND_PROMISE, 0, window->win, lock.site,
                           "locks it, though the window has no_locks. Drop the hint.");
    rx_check_leave();
    int code = rx_pass_on(RX_CHECKER, call);
    rx_ranks ranks = ranks_of(window, call);
    if (!code && !lock.unchecked && !is_for_all(call) && rx_epochs_of(window->win)->lazy_locks)
        code = rx_pass_on(RX_CHECKER,
                          &(rx_call){RX_DO_FLUSH, call->name, call->ompi_win, .rank = call->rank});
    if (!code && !lock.unchecked)
        rx_clock_collect(lock.exclusive ? RX_CELL_ANY_LOCK : RX_CELL_EXCLUSIVE,
                         window->processes + ranks.first, ranks.count);
    rx_check_enter();
    if (code)
        rx_clock_snapshot_release(lock.before);
    else
        *lock_of(window, call) = lock;
    rx_check_leave();
    return code;
}

/* A lock epoch counts as an access itself. Two conflict only if MPI_MODE_NOCHECK has let them
 * overlap. */
static void report_epoch(const rx_checked *window, rx_ranks ranks, rx_checked_lock *lock)
{
    rx_time now = rx_clock_tick();
    for (int rank = ranks.first; rank < ranks.first + ranks.count; rank++) {
        rx_access_head head = rx_checked_access(
            window, rank, lock->exclusive ? RX_EXCLUSIVE_LOCK : RX_SHARED_LOCK, lock->site);
        head.unchecked = lock->unchecked;
        head.completed = now;
        rx_access_send(window->processes[rank], &head, lock->before, &RX_LOCKED_BYTE, 1);
    }
    rx_clock_snapshot_release(lock->before);
    lock->before = NULL;
}

/* The next holder must find our clock, with this epoch's operations complete in it. */
int rx_check_unlock(rx_checked *window, const rx_call *call)
{
    rx_ranks ranks = ranks_of(window, call);
    if (!ranks.count || !lock_of(window, call)->before)
        return rx_pass_on(RX_CHECKER, call);
    rx_call flush = *call;
    flush.action = is_for_all(call) ? RX_DO_FLUSH_ALL : RX_DO_FLUSH;
    int failure = rx_pending_ops_complete(window, ranks, RX_REMOTE, &flush);
    rx_check_enter();
    rx_checked_lock lock = *lock_of(window, call);
    report_epoch(window, ranks, lock_of(window, call));
    rx_check_leave();
    if (!lock.unchecked)
        rx_clock_leave(RX_CELL_ANY_LOCK, window->processes + ranks.first, ranks.count);
    if (!lock.unchecked && lock.exclusive)
        rx_clock_leave(RX_CELL_EXCLUSIVE, window->processes + ranks.first, ranks.count);
    int code = rx_pass_on(RX_CHECKER, call);
    return failure ? failure : code;
}

int rx_check_flush(rx_checked *window, const rx_call *call)
{
    rx_check_enter();
    bool is_idle = !window->pending;
    rx_check_leave();
    if (is_idle)
        return rx_pass_on(RX_CHECKER, call);
    bool remote = call->action == RX_DO_FLUSH || call->action == RX_DO_FLUSH_ALL;
    return rx_pending_ops_complete(window, ranks_of(window, call), remote ? RX_REMOTE : RX_LOCAL,
                                   call);
}

/* Ranks that share memory can signal by loads and stores alone. */
int rx_check_sync(rx_checked *window, const rx_call *call)
{
    const rx_window *win = window->win;
    rx_check_enter();
    for (int local = 0; rx_epochs_of(win)->queried && local < win->local_size; local++)
        rx_clock_mark_stale(window->processes[win->near_ranks[local]]);
    rx_check_leave();
    return rx_pass_on(RX_CHECKER, call);
}
