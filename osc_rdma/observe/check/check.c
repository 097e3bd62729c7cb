#include "observe/check/check.h"

#include "host/startup.h"
#include "observe/check/active.h"
#include "observe/check/finding.h"
#include "observe/check/lifetime.h"
#include "observe/check/loads/hits.h"
#include "observe/check/loads/loads.h"
#include "observe/check/loads/pages.h"
#include "observe/check/loads/pauses.h"
#include "observe/check/messages.h"
#include "observe/check/notes.h"
#include "observe/check/own.h"
#include "observe/check/passive.h"
#include "observe/check/pending_op.h"
#include "observe/check/script.h"
#include "observe/check/sends.h"
#include "observe/check/shadow.h"
#include "observe/check/stores.h"
#include "progress/defer.h"
#include "setup/settings.h"
#include "window/table.h"
#include "window/wait.h"

static bool is_starting;

static int begin_operation(rx_call call)
{
    rx_buffer compared = {rx_address(call.compare), call.compare != NULL, call.target.type};
    call.origin.address = rx_loads_unwatched(call.origin);
    call.result.address = rx_loads_unwatched(call.result);
    call.compare = rx_pointer(rx_loads_unwatched(compared));
    return rx_pending_op_begin(&call);
}

static int dispatch(rx_checked *window, const rx_call *call)
{
    switch (call->action) {
    case RX_DO_FENCE:
        return rx_check_fence(window, call);
    case RX_DO_POST:
        return rx_check_post(window, call);
    case RX_DO_START:
        return rx_check_start(window, call);
    case RX_DO_COMPLETE:
        return rx_check_complete(window, call);
    case RX_DO_WAIT:
    case RX_DO_TEST:
        return rx_check_wait(window, call);
    case RX_DO_LOCK:
    case RX_DO_LOCK_ALL:
        return rx_check_lock(window, call);
    case RX_DO_UNLOCK:
    case RX_DO_UNLOCK_ALL:
        return rx_check_unlock(window, call);
    case RX_DO_SYNC:
        return rx_check_sync(window, call);
    case RX_DO_DETACH:
        rx_check_enter();
        rx_check_is_mapped(window, call->name, call->origin.address);
        rx_check_leave();
        return rx_pass_on(RX_CHECKER, call);
    case RX_DO_SET_COUNTERS:
        rx_notes_meet(window, 0);
        return rx_pass_on(RX_CHECKER, call);
    case RX_DO_ATTACH:
        rx_check_exposing(rx_pointer(call->origin.address), (size_t)call->origin.count);
        return rx_pass_on(RX_CHECKER, call);
    case RX_DO_READ_COUNTER:
    case RX_DO_RESET_COUNTER:
    case RX_DO_AWAIT_COUNTER:
        return rx_pass_on(RX_CHECKER, call);
    default:
        return rx_call_moves_data(call) ? begin_operation(*call) : rx_check_flush(window, call);
    }
}

/* Takes in what has happened since the program last called us. Called without the mutex. */
static void catch_up(bool before_sync)
{
    rx_script_locate();
    uint64_t hits = rx_hits_so_far();
    rx_messages_catch_up();
    if (!rx_hits_are_waiting())
        return;
    rx_clock_settle();
    rx_check_enter();
    rx_loads_collect(hits, before_sync);
    rx_check_leave();
}

static void resume(void)
{
    rx_check_enter();
    rx_loads_resume();
    rx_check_leave();
}

static int check(const rx_call *call)
{
    rx_checked *window = rx_checked_of(call->ompi_win);
    if (!window)
        return rx_pass_on(RX_CHECKER, call);
    rx_calling(call->name);
    if (!rx_call_moves_data(call))
        rx_pause_before_call();
    catch_up(call->action == RX_DO_SYNC);
    int code = dispatch(window, call);
    resume();
    return code;
}

/* While one thread waits in MPI, the accesses of others are judged by what has arrived so far. */
static rx_work_state keep_up(void *unused)
{
    (void)unused;
    if (rx_hits_of_others_are_waiting())
        rx_messages_judge_loads();
    rx_pending_ops_poll();
    rx_check_message_ship();
    return RX_WORK_IDLE;
}

void rx_check_begin(void)
{
    static rx_check_message_reader *const readers[RX_CHECK_MESSAGE_KINDS] = {
        [RX_CHECK_MESSAGE_SITE] = rx_site_read,
        [RX_CHECK_MESSAGE_CLOCK] = rx_access_read_clock,
        [RX_CHECK_MESSAGE_ACCESS] = rx_access_read,
        [RX_CHECK_MESSAGE_NOTE] = rx_note_read,
        [RX_CHECK_MESSAGE_FINDING] = rx_finding_read,
        [RX_CHECK_MESSAGE_COUNTS] = rx_findings_read_counts,
    };
    if (!rx_settings.check)
        return;
    RX_EXCLUDE_THREAD();
    rx_check.rank = ompi_comm_rank(MPI_COMM_WORLD);
    rx_check.ranks = ompi_comm_size(MPI_COMM_WORLD);
    is_starting = true;
    rx_clock_start();
    is_starting = false;
    rx_windows_renumber();
    rx_access_start(rx_shadow_add);
    rx_progress_hold();
    rx_check_message_start(readers);
    rx_messages_start();
    rx_loads_start();
    if (rx_defer(&rx_checked_windows, keep_up, NULL, NULL))
        rx_check_lacks_memory();
    rx_check.is_on = true;
}

static void say_unchecked(const rx_window *win, const char *why)
{
    static _Atomic bool said;
    if (win->rank == 0 && !atomic_exchange(&said, true))
        rx_say("the checking mode leaves out windows %s.", why);
}

static rx_checked *checked_new(rx_window *win)
{
    rx_checked *self = rx_check_allocate(sizeof *self);
    self->win = win;
    self->processes = rx_check_allocate((size_t)win->size * sizeof *self->processes);
    self->targets = rx_check_allocate((size_t)win->size * sizeof *self->targets);
    for (int rank = 0; rank < win->size; rank++)
        self->processes[rank] = rx_world_rank_of(win->ompi_win->w_group, rank);
    return self;
}

/* Order can pass through a window that spans jobs, where we cannot follow it. So once there is one,
 * every entry of the clock is always stale. */
static bool spans_jobs(const rx_window *win)
{
    int rank = 0;
    while (rank < win->size && rx_world_rank_of(win->ompi_win->w_group, rank) >= 0)
        rank++;
    rx_check_enter();
    for (int process = 0; rank < win->size && process < rx_check.ranks; process++)
        rx_clock_mark_always_stale(process);
    rx_check_leave();
    return rank < win->size;
}

bool rx_check_owns_new_window(void)
{
    return is_starting;
}

void rx_check_exposing(const void *base, size_t size)
{
    rx_pages_give_up(rx_address(base), rx_address(base) + size);
}

uint64_t rx_check_install(rx_window *win, const char *call)
{
    uint64_t base = win->memory.exposed.base;
    if (!rx_settings.check)
        return base;
    if (!rx_check.is_on || spans_jobs(win)) {
        say_unchecked(win, rx_check.is_on ? "that span several jobs" : "outside MPI_Init");
        rx_loads_stop(); /* its buffers would reach the kernel as they are */
        return base;
    }
    catch_up(false);
    rx_checked *self = rx_module_of(win)->checked = checked_new(win);
    rx_epochs_of(win)->on_demand = false;
    rx_check_enter();
    self->next = rx_checked_windows;
    rx_checked_windows = self;
    for (rx_checked *each = rx_checked_windows; each; each = each->next)
        rx_stores_forget(each);
    rx_checked_counts.windows += win->rank == 0;
    rx_check_promises(self, call);
    rx_loads_add(self);
    rx_loads_resume();
    rx_check_leave();
    rx_observe(win, RX_CHECKER, check);
    return self->alias ? self->alias : base;
}

static void wind_up(rx_checked *self, const char *call)
{
    rx_check_enter();
    rx_check_epochs_are_closed(self, call);
    rx_check_leave();
    rx_pending_ops_complete(self, rx_all_ranks(self), RX_REMOTE, NULL);
}

void rx_check_closing(rx_window *win)
{
    rx_checked *self = rx_module_of(win)->checked;
    if (!self)
        return;
    catch_up(false);
    wind_up(self, "MPI_Win_free");
    rx_check_enter();
    rx_check_is_mapped(self, "MPI_Win_free", 0);
    rx_check_leave();
}

static void forget(rx_checked *self)
{
    rx_checked **link = &rx_checked_windows;
    while (*link != self)
        link = &(*link)->next;
    *link = self->next;
    rx_module_of(self->win)->checked = NULL;
    rx_shadow_forget(self->win);
    rx_stores_forget(self);
    rx_clock_snapshot_release(self->lock_all.before);
    for (int rank = 0; rank < self->win->size; rank++)
        rx_clock_snapshot_release(self->targets[rank].lock.before);
    free(self->targets);
    free(self->processes);
    free(self);
}

/* The meeting's notes come behind all earlier messages, so each rank has the others' accesses
 * before it forgets the window. */
void rx_check_closed(rx_window *win)
{
    rx_checked *self = rx_module_of(win)->checked;
    if (!self)
        return;
    rx_messages_catch_up();
    rx_check_message_drain();
    rx_notes_meet(self, 0);
    rx_check_enter();
    rx_loads_remove(self);
    forget(self);
    rx_loads_resume();
    rx_check_leave();
    rx_check_message_ship();
}

/* The first round brings the last accesses to their targets, and the second their findings. */
void rx_check_end(void)
{
    if (!rx_check.is_on)
        return;
    RX_EXCLUDE_THREAD();
    rx_calling("MPI_Finalize");
    catch_up(false);
    rx_loads_stop();
    rx_check_enter();
    rx_findings_send_counts();
    rx_check_leave();
    for (rx_checked *each = rx_checked_windows; each; each = each->next)
        wind_up(each, "MPI_Finalize");
    for (int round = 0; round < 2; round++) {
        rx_check_message_drain();
        rx_notes_meet(NULL, 0);
    }
    rx_check.is_on = false;
    rx_messages_stop();
    rx_clock_stop();
    rx_defer_cancel(&rx_checked_windows);
    rx_check_message_stop();
    rx_sends_abandon();
    rx_progress_release();
    while (rx_checked_windows)
        forget(rx_checked_windows);
    rx_shadows_forget();
    rx_access_stop();
    rx_notes_forget();
    rx_findings_conclude();
    rx_sites_forget();
}
