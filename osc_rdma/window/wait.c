#include "window/wait.h"

#include <stdio.h>

#include "host/failures.h"
#include "host/request.h"
#include "progress/defer.h"
#include "window/fault.h"

enum {
    TRACED_NANOSECONDS = 1000000,         /* shorter waits are the usual course of things */
    DEAD_HOLDER_NANOSECONDS = 1000000000, /* a lock does not tell whether a dead rank holds it */
    LONGEST_GRACE = 2000000000 /* for the other ranks' reports, before a stall ends the job */
};

rx_waiting_type rx_waiting;
const char *rx_only_call;
_Thread_local const char *rx_thread_call;

/* What each kind of wait is for. The rank's name goes between `before` and `after`. */
static const struct {
    const char *before, *after;
    bool needs_target_in_mpi;
} texts[RX_AWAITED_COUNT] = {
    [RX_FOR_CREATION] = {"", " of the communicator to create the window too", false},
    [RX_FOR_NOTIFICATION] = {"a notification from ", "", false},
    [RX_FOR_FREE] = {"", " to call MPI_Win_free too", false},
    [RX_FOR_COMPLETES] = {"", " to call MPI_Win_complete", false},
    [RX_FOR_ARRIVAL] = {"", " to make the same call, or to hear from a rank before it", false},
    [RX_FOR_POST] = {"", " to call MPI_Win_post", false},
    [RX_FOR_LOCK] = {"the lock on ", ", which another rank holds", false},
    [RX_FOR_GLOBAL_LOCK] = {"the lock on the whole window at ",
                            ", where MPI_Win_lock_all and exclusive locks exclude each other",
                            false},
    [RX_FOR_UPDATE_LOCK] = {"another rank's accumulate at ", " to end", false},
    [RX_FOR_GRANT] = {"", " to grant a lock, which another rank may hold", true},
    [RX_FOR_ANSWER] = {"", " to carry out earlier operations", true},
    [RX_FOR_POST_AND_ANSWER] = {"", " to call MPI_Win_post, and to carry out earlier operations",
                                true},
    [RX_FOR_REQUEST] = {"", " to complete the operation of a request", true},
    [RX_FOR_SENDS] = {"", " to take in the messages sent to it", true},
    [RX_FOR_TRANSFERS] = {"the network to finish transfers with ", "", true},
    [RX_FOR_REGIONS] = {"", " to finish an attach or a detach", false},
};

static const char *current_call(void)
{
    const char *call = rx_threaded ? rx_thread_call : rx_only_call;
    return call ? call : "a one-sided call";
}

rx_wait_text rx_waiter_describe(const rx_waiter *self)
{
    char who[192] = "the other ranks";
    if (self->name_ranks)
        self->name_ranks(self->win, who, sizeof who);
    else if (self->rank != RX_ANY_RANK)
        (void)snprintf(who, sizeof who, "rank %d", self->rank);
    rx_wait_text made;
    (void)snprintf(made.text, sizeof made.text, "%s%s%s", texts[self->what].before, who,
                   texts[self->what].after);
    return made;
}

static const char *call_of(const rx_waiter *self)
{
    return self->call ? self->call : current_call();
}

static void report_stall(const rx_waiter *self, uint64_t nanoseconds)
{
    char title[RX_TITLE_BYTES];
    bool may_be_away = texts[self->what].needs_target_in_mpi && !rx_window_has_thread(self->win);
    char awaited[32 + sizeof(rx_process_text)] = "";
    if (self->rank != RX_ANY_RANK && self->win->ready)
        (void)snprintf(awaited, sizeof awaited, " Rank %d is %s.", self->rank,
                       rx_window_describe(self->win, self->rank).text);
    rx_say("stall: %s on rank %d of %s has waited %.1f s for %s.%s%s", call_of(self),
           self->win->rank, rx_window_title(self->win, title), (double)nanoseconds / 1e9,
           rx_waiter_describe(self).text,
           may_be_away ? " If the target is computing outside MPI, \"--mca "
                         "osc_rdmax_progress_thread true -x OMPI_MPI_THREAD_LEVEL=3\" lets it "
                         "answer meanwhile."
                       : "",
           awaited);
}

/* In a window that has lost a rank. Waits that need only the living go on. */
static bool waits_for_the_dead(const rx_waiter *self, uint64_t nanoseconds)
{
    if (self->rank != RX_ANY_RANK && rx_rank_has_failed(self->win->ompi_win->w_group, self->rank))
        return true;
    switch (self->what) {
    case RX_FOR_NOTIFICATION:
    case RX_FOR_FREE:
    case RX_FOR_ARRIVAL:
        return true;
    case RX_FOR_COMPLETES:
        return rx_failed_rank(self->group) >= 0;
    case RX_FOR_LOCK:
    case RX_FOR_GLOBAL_LOCK:
    case RX_FOR_UPDATE_LOCK:
    case RX_FOR_GRANT:
        return nanoseconds >= DEAD_HOLDER_NANOSECONDS;
    default:
        return false;
    }
}

void rx_waiter_oversee(rx_waiter *self, uint64_t now)
{
    uint64_t limit = rx_waiting.stall_nanoseconds;
    if (!self->since)
        self->since = now;
    if (self->win->fault.has_dead && waits_for_the_dead(self, now - self->since))
        rx_window_break(self->win, self->rank, RX_ERR_PROC_FAILED);
    if (now - self->since >= TRACED_NANOSECONDS && !self->traced) {
        self->traced = true;
        RX_TRACE(RX_LOG_EPOCHS, self->win, "%s waits for %s", call_of(self),
                 rx_waiter_describe(self).text);
    }
    if (limit && now - self->since >= limit && !self->reported) {
        self->reported = true;
        report_stall(self, now - self->since);
    }
    if (self->reported && rx_waiting.aborts &&
        now - self->since >= limit + rx_min(limit, LONGEST_GRACE)) {
        rx_say("stall: ending the job, as osc_rdmax_stall_aborts asks.");
        rx_abort_job();
    }
}

static void oversee_request(rx_request_facts request, uint64_t before, uint64_t waited)
{
    rx_waiter waiter = rx_waiter_for(rx_window_of(request.win), request.target, RX_FOR_REQUEST);
    waiter.call = request.call;
    waiter.traced = true;
    waiter.reported = before >= rx_waiting.stall_nanoseconds;
    waiter.since = 1;
    rx_waiter_oversee(&waiter, waiter.since + waited);
}

/* A long gap since the last look is not counted. It was spent outside MPI, where a request need not
 * advance. */
void rx_waiter_oversee_requests(void)
{
    static rx_word last;
    uint64_t now = rx_nanoseconds(), gap = now - last;
    if (gap < RX_REQUEST_LOOK_TIME)
        return;
    rx_set(&last, now);
    if (gap < RX_LONGEST_REQUEST_GAP)
        rx_requests_age(gap, rx_waiting.stall_nanoseconds, oversee_request);
}

void rx_waiter_look(rx_waiter *self)
{
    uint64_t now = rx_nanoseconds();
    if (!self->since)
        self->since = self->counted = now;
    if (rx_waiting.timed)
        rx_count(&self->win->waited, (int64_t)(now - self->counted));
    if (rx_waiting.watcher)
        rx_waiting.watcher(self, now);
    self->counted = now;
    rx_waiter_oversee(self, now);
}

rx_status rx_waiter_pause(rx_waiter *self)
{
    rx_waiter_begin_turn(self);
    rx_pause(&self->turns);
    rx_waiter_end_turn(self);
    return rx_window_listen(self->win);
}

rx_status rx_waiter_pause_briefly(rx_waiter *self)
{
    if (self->turns > RX_BRIEF_TURNS)
        return rx_waiter_pause(self);
    rx_waiter_begin_turn(self);
    rx_pause_briefly(&self->turns);
    rx_waiter_end_turn(self);
    return self->win->fault.broken;
}

rx_status rx_waiter_reach(rx_waiter self, const rx_word *word, uint64_t count)
{
    rx_status status = RX_OK;
    while (!status && atomic_load_explicit(word, memory_order_acquire) < count)
        status = rx_waiter_pause(&self);
    return status;
}

static rx_work_state take_turn(void *argument)
{
    rx_waiter *self = argument;
    self->turns++;
    rx_waiter_end_turn(self);
    return RX_WORK_IDLE;
}

/* With no memory for the work, the wait goes unwatched. */
void rx_waiter_watch(rx_waiter *self)
{
    self->call = current_call();
    rx_waiter_begin_turn(self);
    rx_defer(self, take_turn, self, NULL);
}

void rx_waiter_unwatch(rx_waiter *self)
{
    rx_defer_cancel(self);
}
