#include "observe/check/pending_op.h"

#include "host/request.h"
#include "observe/check/finding.h"
#include "observe/check/loads/loads.h"
#include "observe/check/operation.h"
#include "route/route.h"
#include "setup/hints.h"
#include "setup/settings.h"

enum {
    ORIGIN,
    COMPARE,
    RESULT,
    BUFFER_COUNT
};

struct rx_pending_op {
    rx_pending_op *next, *previous; /* of its target */
    rx_pending_op *next_request;
    rx_checked *window;
    rx_call call; /* as the window is to get it */
    uint64_t number;
    size_t bytes;
    rx_operation operation;
    rx_access_head head;
    rx_clock_snapshot *issued;
    rx_buffer_owner owner;
    rx_watched buffers[BUFFER_COUNT];
    bool is_held, is_open;     /* it is open until it is complete here */
    bool is_reported;          /* to its target */
    ompi_request_t *request;   /* the window's */
    rx_completion *completion; /* of the program's */
};

static size_t used;
static rx_pending_op *requests;

static bool fetches(const rx_pending_op *self)
{
    return self->operation.result_bytes;
}

static void hold_types(const rx_pending_op *self, bool hold)
{
    rx_datatype_hold(self->call.target.type, hold);
    if (self->operation.source_bytes)
        rx_datatype_hold(self->call.origin.type, hold);
    if (fetches(self))
        rx_datatype_hold(self->call.result.type, hold);
}

/* Returns false if no epoch covers the rank. */
static bool find_epoch(const rx_checked *window, int rank, rx_access_head *head)
{
    rx_access access = rx_epochs_of(window->win)->access;
    head->epoch_kind = access == RX_ACCESS_FENCE   ? RX_IN_FENCE
                       : access == RX_ACCESS_START ? RX_IN_PSCW
                                                   : RX_IN_PASSIVE;
    head->epoch = access == RX_ACCESS_FENCE ? window->fences : window->targets[rank].post;
    return access == RX_ACCESS_FENCE || access == RX_ACCESS_LOCK_ALL ||
           rx_target_is_open(rx_peer_find(window->win, rank));
}

static void enlist(rx_pending_op *self)
{
    RX_ASSERT_INSIDE(RX_IN_CHECKER);
    rx_checked_target *target = &self->window->targets[self->call.rank];
    self->number = ++self->window->issued;
    self->window->pending++;
    self->previous = target->last;
    *(target->last ? &target->last->next : &target->first) = self;
    target->last = self;
    if (!target->first_open)
        target->first_open = self;
    if (self->is_held && !target->first_held)
        target->first_held = self;
    if (self->completion) {
        self->next_request = requests;
        requests = self;
    }
}

static void delist(rx_pending_op *self)
{
    RX_ASSERT(self->window->pending);
    rx_checked_target *target = &self->window->targets[self->call.rank];
    *(self->previous ? &self->previous->next : &target->first) = self->next;
    *(self->next ? &self->next->previous : &target->last) = self->previous;
    if (target->first_open == self)
        target->first_open = self->next;
    if (target->first_held == self)
        target->first_held = self->next;
    self->window->pending--;
}

static void discard(rx_pending_op *self)
{
    RX_ASSERT(used >= self->bytes);
    used -= self->bytes;
    rx_clock_snapshot_release(self->issued);
    free(self->operation.target.vectors);
    free(self);
}

static void verify(rx_pending_op *self)
{
    for (int i = 0; self->is_open && i < BUFFER_COUNT; i++)
        rx_buffer_verify(&self->buffers[i]);
}

static void end_request(rx_pending_op *self)
{
    rx_pending_op **link = &requests;
    while (*link != self)
        link = &(*link)->next_request;
    *link = self->next_request;
    int code = self->request->req_status.MPI_ERROR;
    ompi_request_free(&self->request);
    self->completion->explained = true;
    rx_completion_drop(self->completion, code == MPI_ERR_RMA_RANGE ? RX_ERR_RANGE
                                         : code                    ? RX_ERR_TRANSPORT
                                                                   : RX_OK);
    self->completion = NULL;
}

static void release_buffers(rx_pending_op *self, bool delivers)
{
    for (int i = 0; i < BUFFER_COUNT; i++)
        rx_buffer_release(&self->buffers[i], delivers);
    self->is_open = false;
}

/* A result shows that the target has carried out the operation. */
static bool is_done_at(const rx_pending_op *self, rx_level level)
{
    return level != RX_LOCAL || fetches(self);
}

static void report(rx_pending_op *self, rx_time now)
{
    if (self->is_reported)
        return;
    self->is_reported = true;
    self->head.completed = now;
    rx_access_send(self->window->processes[self->call.rank], &self->head, self->issued,
                   self->operation.target.vectors, self->operation.target.count);
}

/* A fetch may have read anything that was written to its target, such as a flag that orders other
 * ranks. So the target's entry in the clock becomes stale. */
static void complete(rx_pending_op *self, rx_level level, rx_time now)
{
    int process = self->window->processes[self->call.rank];
    if (self->is_open && fetches(self) && self->head.epoch_kind == RX_IN_PASSIVE)
        rx_clock_mark_stale(process);
    release_buffers(self, true);
    if (self->completion)
        end_request(self);
    if (!is_done_at(self, level))
        return;
    report(self, now);
    delist(self);
    discard(self);
}

void rx_pending_ops_poll(void)
{
    rx_check_enter();
    for (rx_pending_op *self = requests, *next; self; self = next) {
        next = self->next_request;
        if (!REQUEST_COMPLETE(self->request))
            continue;
        atomic_thread_fence(memory_order_acquire);
        rx_loads_collect_for_buffers();
        verify(self);
        complete(self, RX_LOCAL, fetches(self) ? rx_clock_tick() : 0);
    }
    rx_check_leave();
}

/* The target's program may see a write or a notification at once, and use it as a flag. So our
 * clock goes there first. */
static int issue(rx_checked *window, const rx_call *call, rx_epoch_kind kind)
{
    RX_ASSERT_OUTSIDE(RX_IN_CHECKER);
    if (kind == RX_IN_PASSIVE && (rx_call_writes(call) || call->notifies))
        rx_clock_leave(RX_CELL_MEMORY, &window->processes[call->rank], 1);
    return rx_pass_on(RX_CHECKER, call);
}

/* Leaves the mutex for a while. */
static int issue_one_held(rx_pending_op *self)
{
    rx_check_leave();
    int code = issue(self->window, &self->call, self->head.epoch_kind);
    rx_check_enter();
    self->is_held = false;
    hold_types(self, false);
    if (code)
        release_buffers(self, false);
    return code;
}

static bool holds_any(const rx_checked *window, rx_ranks ranks)
{
    bool any = false;
    rx_check_enter();
    for (int rank = ranks.first; !any && rank < ranks.first + ranks.count; rank++)
        any = window->targets[rank].first_held;
    rx_check_leave();
    return any;
}

/* Issues the operations that are held back for some ranks, oldest first, and gives the first error.
 * Threads take turns, so that accumulates keep their order and no flush passes one. */
static int issue_held(rx_checked *window, rx_ranks ranks)
{
    static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
    int first_error = MPI_SUCCESS;
    if (!holds_any(window, ranks))
        return first_error;
    pthread_mutex_lock(&turn);
    rx_check_enter();
    for (int rank = ranks.first; rank < ranks.first + ranks.count; rank++) {
        rx_checked_target *target = &window->targets[rank];
        for (rx_pending_op *self; (self = target->first_held);) {
            int code = self->is_held ? issue_one_held(self) : MPI_SUCCESS;
            first_error = first_error ? first_error : code;
            if (target->first_held == self)
                target->first_held = self->next;
        }
    }
    rx_check_leave();
    pthread_mutex_unlock(&turn);
    return first_error;
}

static rx_pending_op *first_to_complete(const rx_checked *window, int rank, rx_level level)
{
    return level == RX_LOCAL ? window->targets[rank].first_open : window->targets[rank].first;
}

/* Completes the operations to some ranks, up to the one with the number `last`. */
static void complete_all(rx_checked *window, rx_ranks ranks, rx_level level, uint64_t last)
{
    rx_time now = 0;
    for (int rank = ranks.first; rank < ranks.first + ranks.count; rank++) {
        for (rx_pending_op *self = first_to_complete(window, rank, level);
             self && self->number <= last; self = self->next) {
            verify(self);
            if (!now && is_done_at(self, level))
                now = rx_clock_tick();
        }
    }
    for (int rank = ranks.first; rank < ranks.first + ranks.count; rank++) {
        rx_pending_op *self = first_to_complete(window, rank, level);
        for (rx_pending_op *next; self && self->number <= last; self = next) {
            next = self->next;
            if (window->targets[rank].first_open == self)
                window->targets[rank].first_open = next;
            complete(self, level, now);
        }
    }
}

int rx_pending_ops_complete(rx_checked *window, rx_ranks ranks, rx_level level, const rx_call *call)
{
    rx_check_enter();
    uint64_t last = window->issued;
    bool is_fence = call && call->action == RX_DO_FENCE;
    window->all_held &= is_fence || !window->pending;
    rx_check_leave();
    int refusal = issue_held(window, ranks);
    int code = call ? rx_pass_on(RX_CHECKER, call) : MPI_SUCCESS;
    /* A call that is refused may have completed nothing. */
    if (!call || code)
        rx_route_complete_all(window->win, level);
    rx_check_enter();
    rx_loads_collect_for_buffers();
    complete_all(window, ranks, level, last);
    rx_check_leave();
    rx_check_message_ship();
    rx_clock_settle();
    return code ? code : refusal;
}

static void check_promises(const rx_pending_op *self)
{
    const rx_window *win = self->window->win;
    if (self->operation.type && self->operation.source_bytes > rx_type_size[self->operation.type] &&
        rx_hints_promises(win).single_intrinsic)
        rx_finding_of_call(RX_FOUND_PROMISE, 0, win, self->head.site,
                           "has several elements, though the window has acc_single_intrinsic. Drop "
                           "the hint.");
}

static void watch(rx_pending_op *self)
{
    const rx_operation *operation = &self->operation;
    rx_call *call = &self->call;
    rx_buffer compared = {rx_address(call->compare), 1, call->target.type};
    self->owner = (rx_buffer_owner){self->window->win, self->head.site, self->issued};
    self->is_open = true;
    self->bytes =
        sizeof *self + rx_clock_snapshot_bytes() + operation->target.count * sizeof(rx_vector);
    self->bytes += rx_buffer_watch(&self->buffers[ORIGIN], &self->owner, &call->origin,
                                   operation->source_bytes, false);
    self->bytes += rx_buffer_watch(&self->buffers[COMPARE], &self->owner, &compared,
                                   call->compare ? operation->source_bytes : 0, false);
    self->bytes += rx_buffer_watch(&self->buffers[RESULT], &self->owner, &call->result,
                                   operation->result_bytes, true);
    call->result.address = rx_buffer_redirect(&self->buffers[RESULT], call->result.address);
    used += self->bytes;
}

/* A fence epoch's operations are not held in a dynamic window. That may yet refuse an address,
 * which should be the call's own error. */
static bool is_to_be_held(const rx_pending_op *self)
{
    return !self->call.request && !self->call.notifies &&
           (rx_settings.check_delay ||
            (self->head.epoch_kind == RX_IN_FENCE && !self->window->win->memory.attached));
}

static rx_pending_op *pending_op_new(rx_checked *window, const rx_call *call,
                                     const rx_operation *operation, const rx_access_head *epoch)
{
    rx_pending_op *self = rx_check_allocate(sizeof *self);
    rx_check_enter();
    *self = (rx_pending_op){.window = window, .call = *call, .operation = *operation};
    self->head = rx_checked_access(window, call->rank, operation->code, rx_site_here(call->name));
    self->head.type = (uint8_t)operation->type;
    self->head.epoch_kind = epoch->epoch_kind;
    self->head.epoch = epoch->epoch;
    self->head.same_op = operation->type && rx_hints_promises(window->win).same_op;
    self->issued = rx_clock_now();
    self->is_held = is_to_be_held(self);
    rx_checked_counts.operations++;
    check_promises(self);
    watch(self);
    if (self->is_held) {
        hold_types(self, true);
        enlist(self);
        self = NULL;
    }
    rx_check_leave();
    return self;
}

/* Whatever goes to the window at once comes after what is held back for its target. */
static int issue_now(rx_checked *window, const rx_call *call, rx_epoch_kind kind)
{
    rx_check_enter();
    window->all_held = false;
    rx_check_leave();
    int refusal = issue_held(window, (rx_ranks){call->rank, 1});
    return refusal ? refusal : issue(window, call, kind);
}

/* A notification orders its own operation, and no other that is under way. So the operation is
 * completed first, and the notification follows by itself, behind a clock that has that completion.
 */
static int notify_after_completion(rx_pending_op *self, const rx_call *call)
{
    const rx_buffer nothing = {0, 0, MPI_BYTE};
    rx_route_complete(rx_peer_find(self->window->win, call->rank), RX_REMOTE);
    rx_check_enter();
    rx_buffer_end_access(&self->buffers[ORIGIN]);
    report(self, rx_clock_tick());
    rx_check_leave();
    return issue(self->window,
                 &(rx_call){RX_DO_PUT, call->name, call->ompi_win, call->rank,
                            .notifies = call->notifies, .origin = nothing, .target = nothing},
                 RX_IN_PASSIVE);
}

static int issue_and_enlist(rx_pending_op *self, const rx_call *call)
{
    if (call->request)
        self->call.request = &self->request;
    self->call.notifies = 0;
    int code = issue_now(self->window, &self->call, self->head.epoch_kind);
    if (!code && call->notifies)
        code = notify_after_completion(self, call);
    if (!code && call->request) {
        self->completion = rx_request_new(call->ompi_win, call->name, call->rank);
        if (!self->completion)
            rx_check_lacks_memory();
        rx_completion_hold(self->completion);
        rx_request_hand_over(self->completion, RX_OK, call->request);
    }
    rx_check_enter();
    if (code) {
        release_buffers(self, false);
        discard(self);
    } else {
        enlist(self);
    }
    rx_check_leave();
    return code;
}

static void report_stray(const rx_checked *window, const rx_call *call)
{
    rx_check_enter();
    rx_site site = rx_site_here(call->name), fence = window->closing_fence;
    uint64_t key =
        fence ? rx_finding_key(RX_FOUND_ASSERTION, MPI_MODE_NOSUCCEED, window->win, fence, site)
              : 0;
    if (key)
        rx_finding_report(key, RX_FOUND_ASSERTION, window->win,
                          "%s asserts MPI_MODE_NOSUCCEED, and %s follows it. Drop the assertion.",
                          rx_site_describe(fence, window->win->rank).text,
                          rx_site_describe(site, window->win->rank).text);
    rx_check_leave();
}

/* Taking operations for complete before they are can only hide a race. */
static void make_room(rx_checked *window)
{
    rx_check_enter();
    bool is_full = used > rx_check_share() && window->pending;
    rx_check_leave();
    if (!is_full)
        return;
    rx_check_forgets();
    rx_pending_ops_complete(window, rx_all_ranks(window), RX_REMOTE, NULL);
}

/* For an operation that we cannot follow. If it fetches, it may still pass order on. */
static int issue_unseen(rx_checked *window, const rx_call *call)
{
    int code = issue_now(window, call, RX_IN_PASSIVE);
    rx_check_enter();
    if (!code && call->result.count > 0 && call->target.count > 0)
        rx_clock_mark_always_stale(window->processes[call->rank]);
    rx_check_leave();
    return code;
}

int rx_pending_op_begin(const rx_call *call)
{
    rx_checked *window = rx_checked_of(call->ompi_win);
    if (!rx_window_has_rank(window->win, call->rank))
        return rx_pass_on(RX_CHECKER, call);
    make_room(window);
    rx_clock_settle();
    rx_access_head epoch;
    rx_operation operation;
    bool is_covered = find_epoch(window, call->rank, &epoch);
    if (!is_covered)
        report_stray(window, call);
    if (!is_covered || !rx_operation_read(&operation, call))
        return issue_unseen(window, call);
    rx_pending_op *self = pending_op_new(window, call, &operation, &epoch);
    return self ? issue_and_enlist(self, call) : MPI_SUCCESS;
}
