#include "api/call.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "api/issue.h"
#include "api/staged.h"
#include "api/status.h"
#include "epoch/epoch.h"
#include "host/device.h"
#include "host/request.h"
#include "route/regions.h"

typedef struct {
    rx_window *win;
    const rx_call *call;
    rx_peer *peer;
    bool in_task; /* the call has returned, or may at any wait */
    bool stray;   /* no epoch covers it */
    uint64_t source_bytes;
    rx_op op;
    rx_layout target_layout, source_layout, sink_layout;
    unsigned char values[2 * RX_LARGEST_ELEMENT];
} job;

static bool has_source(const rx_call *call)
{
    return call->code != RX_GET && call->code != RX_NO_OP;
}

RX_INLINE rx_status measure(const job *self, const rx_buffer *buffer, const char *side,
                            uint64_t *bytes)
{
    const ompi_datatype_t *type = buffer->type;
    if (RX_UNLIKELY(!type || type == MPI_DATATYPE_NULL ||
                    !opal_datatype_is_committed(&type->super)))
        return rx_fail(self->win, RX_ERR_TYPE, self->call->name,
                       "the %s datatype is null or not committed", side);
    int64_t product;
    if (RX_UNLIKELY(buffer->count < 0 ||
                    __builtin_mul_overflow(type->super.size, buffer->count, &product)))
        return rx_fail(self->win, RX_ERR_COUNT, self->call->name,
                       "the %s count of %" PRId64 " elements of %zu bytes is out of range", side,
                       buffer->count, type->super.size);
    *bytes = (uint64_t)product;
    return RX_OK;
}

/* As in a send and receive, the receiving side may describe more than comes, but not less. */
RX_INLINE rx_status check_sizes(job *self)
{
    const rx_call *call = self->call;
    uint64_t target = 0, source = 0, sink = 0;
    rx_status status = measure(self, &call->target, "target", &target);
    if (!status && has_source(call))
        status = measure(self, &call->origin, "origin", &source);
    if (!status && call->fetches)
        status = measure(self, &call->result, call->accumulates ? "result" : "origin", &sink);
    if (status)
        return status;
    if (RX_UNLIKELY(source > target || (call->fetches && target > sink)))
        return rx_fail(self->win, RX_ERR_TRUNCATE, call->name,
                       "%" PRIu64 " bytes do not fit the %" PRIu64 " that the receiving side "
                       "describes (target rank %d)",
                       source > target ? source : target, source > target ? target : sink,
                       call->rank);
    self->source_bytes = source;
    self->op.bytes = call->fetches ? target : source;
    return RX_OK;
}

RX_INLINE rx_type element_of(ompi_datatype_t *type)
{
    rx_type known = rx_known_type(type);
    return RX_LIKELY(known) ? known : rx_element_type(type);
}

/* Where the types differ and yet nothing is computed across them, the bytes are copied. */
RX_NOINLINE static rx_status reconcile_types(job *self)
{
    const rx_call *call = self->call;
    rx_op *op = &self->op;
    bool computes = op->code > RX_CAS && self->source_bytes;
    if ((computes && (!op->type || element_of(call->origin.type) != op->type)) ||
        !rx_tolerate(self->win, RX_LOOSE_MIXED_TYPES, call->name))
        return rx_fail(self->win, RX_ERR_TYPE, call->name,
                       "the datatypes are not all made of one and the same predefined type");
    uint64_t size = rx_type_size[op->type];
    if (!size || op->bytes % size || self->source_bytes % size)
        op->type = RX_UINT8;
    return RX_OK;
}

/* Anything but one integer is compared as an integer of its size, if there is one. */
RX_NOINLINE static rx_status reconcile_swap(job *self)
{
    const rx_call *call = self->call;
    const ompi_datatype_t *type = call->target.type;
    uint64_t bytes = self->op.bytes;
    bool is_integer =
        rx_code_accepts(RX_CAS, self->op.type) && bytes == rx_type_size[self->op.type];
    bool fits = bytes <= 2 * sizeof(uint64_t) && !(bytes & (bytes - 1)) &&
                rx_datatype_is_dense(type, 1) && !type->super.true_lb;
    if (!fits || (!is_integer && !rx_tolerate(self->win, RX_LOOSE_SWAP, call->name)))
        return rx_fail(self->win, RX_ERR_TYPE, call->name,
                       "the operation is not defined on the datatype %s", type->name);
    self->op.type =
        bytes > sizeof(uint64_t) ? RX_INT128 : (rx_type)(RX_UINT8 + __builtin_ctzl(bytes));
    return RX_OK;
}

RX_INLINE rx_status check_elements(job *self)
{
    const rx_call *call = self->call;
    ompi_datatype_t *target = call->target.type;
    if (call->code < RX_NO_OP)
        return rx_fail(self->win, RX_ERR_OP, call->name, "the operation is not a predefined one");
    bool derived_element = call->predefined_only && !rx_datatype_is_predefined(target);
    if (derived_element)
        rx_tolerate(self->win, RX_LOOSE_DERIVED_ELEMENT, call->name);
    if (!self->op.bytes)
        return RX_OK;

    rx_type type = self->op.type = element_of(target);
    if (call->code == RX_CAS && (derived_element || !rx_code_accepts(RX_CAS, type)))
        return reconcile_swap(self);
    rx_status status = RX_OK;
    if (!type || (self->source_bytes && element_of(call->origin.type) != type) ||
        (call->fetches && element_of(call->result.type) != type))
        status = reconcile_types(self);
    if (!status && !rx_code_accepts(call->code, self->op.type))
        return rx_fail(self->win, RX_ERR_OP, call->name,
                       "the operation is not defined on the datatype %s", target->name);
    return status;
}

RX_NOINLINE static rx_status refuse_range(const job *self, __int128_t low, __int128_t high)
{
    const rx_call *call = self->call;
    int64_t displacement = (int64_t)call->target.address;
    if (low != (int64_t)low || high != (int64_t)high)
        return rx_fail(self->win, RX_ERR_RANGE, call->name,
                       "displacement %" PRId64 " in units of %" PRId64
                       " bytes is outside rank %d's "
                       "window of %" PRIu64 " bytes",
                       displacement, self->peer->disp_unit, call->rank, self->peer->size);
    if (self->win->memory.attached)
        return rx_fail(self->win, RX_ERR_RANGE, call->name,
                       "%" PRIu64 " bytes at address %#" PRIx64 " are not all attached at rank %d",
                       (uint64_t)(high - low), (uint64_t)low, call->rank);
    return rx_fail(self->win, RX_ERR_RANGE, call->name,
                   "%" PRIu64 " bytes at offset %" PRId64
                   " are outside rank %d's window of %" PRIu64 " bytes",
                   (uint64_t)(high - low), (int64_t)low, call->rank, self->peer->size);
}

RX_NOINLINE static rx_status refuse_epoch(const job *self)
{
    const rx_call *call = self->call;
    const ompi_datatype_t *type = call->target.type;
    uint64_t bytes = type ? (uint64_t)call->target.count * type->super.size : 0;
    char place[96];
    if (self->win->memory.attached)
        (void)snprintf(place, sizeof place, "address %#" PRIx64 " of its dynamic window",
                       call->target.address);
    else
        (void)snprintf(place, sizeof place, "offset %" PRId64 " of its window of %" PRIu64 " bytes",
                       (int64_t)(call->target.address * (uint64_t)self->peer->disp_unit),
                       self->peer->size);
    return rx_fail(self->win, RX_ERR_SYNC, call->name,
                   "no epoch covers rank %d, the target of %" PRIu64 " bytes at %s: %s", call->rank,
                   bytes, place, rx_epoch_describe(self->win));
}

RX_INLINE rx_status describe(const job *self, const rx_buffer *buffer, rx_layout *layout,
                             rx_span *span)
{
    rx_status status = rx_describe(buffer, layout, span);
    if (RX_LIKELY(!status))
        return RX_OK;
    return rx_fail(self->win, status, self->call->name, "a datatype %s",
                   status == RX_ERR_MEMORY ? "does not fit in memory" : "is nested too deeply");
}

/* Where the origin has the target's datatype, it has its layout too. */
RX_INLINE rx_status describe_own(job *self, const rx_buffer *buffer, rx_layout *layout,
                                 rx_span *span)
{
    const rx_buffer *target = &self->call->target;
    if (!self->op.target.layout || buffer->type != target->type || buffer->count != target->count)
        return describe(self, buffer, layout, span);
    *span = (rx_span){buffer->address, self->op.target.layout, 0};
    return RX_OK;
}

/* A dynamic window's own regions can be asked directly, unless a network needs their keys. */
RX_INLINE rx_status check_attached(const job *self)
{
    const rx_window *win = self->win;
    const rx_op *op = &self->op;
    rx_status status = RX_OK;
    if (self->peer->rank != win->rank || win->memory.rma)
        status = rx_regions_check(self->peer, op);
    else if (!rx_exposed_holds(&win->memory.exposed, op))
        status = RX_ERR_RANGE;
    return status == RX_ERR_RANGE ? refuse_range(self, op->low, op->high) : status;
}

RX_INLINE rx_status place_target(job *self)
{
    const rx_call *call = self->call;
    rx_op *op = &self->op;
    rx_buffer shape = {0, call->target.count, call->target.type};
    rx_status status = describe(self, &shape, &self->target_layout, &op->target);
    if (status)
        return status;

    __int128_t start = (__int128_t)(int64_t)call->target.address * self->peer->disp_unit +
                       (int64_t)op->target.address;
    int64_t first = 0, last = (int64_t)op->bytes;
    if (op->target.layout && !rx_layout_bounds(op->target.layout, &first, &last))
        return refuse_range(self, 0, (__int128_t)1 << 64);
    __int128_t low = start + first, high = start + last;
    if (RX_UNLIKELY(low < 0 || high > (self->win->memory.attached ? INT64_MAX : self->peer->size)))
        return refuse_range(self, low, high);
    op->target.address = (uint64_t)start;
    op->low = (uint64_t)low;
    op->high = (uint64_t)high;
    return RX_OK;
}

/* The first byte tells, since a buffer lies on one side as a whole. */
static bool is_on_device(rx_span span)
{
    rx_cursor cursor;
    rx_cursor_open(&cursor, span);
    return rx_device_holds(rx_cursor_peek(&cursor, 1).start);
}

RX_INLINE bool is_staged(const rx_op *op)
{
    return RX_UNLIKELY(rx_devices) && (is_on_device(op->source) || is_on_device(op->sink));
}

RX_INLINE rx_status issue_op(rx_peer *peer, const rx_op *op)
{
    if (is_staged(op))
        return rx_issue_staged(peer, op);
    return rx_issue(peer, op);
}

/* Where the origin describes less than the target, the rest is only read. */
static rx_status issue_in_two(job *self)
{
    rx_op rest = self->op;
    self->op.bytes = self->source_bytes;
    rx_status status = self->op.bytes ? issue_op(self->peer, &self->op) : RX_OK;
    rest.code = RX_NO_OP;
    rest.bytes -= self->source_bytes;
    rest.source = (rx_span){0, NULL, 0};
    rx_span_skip(&rest.target, self->source_bytes);
    rx_span_skip(&rest.sink, self->source_bytes);
    return status ? status : issue_op(self->peer, &rest);
}

/* A compare-and-swap carries its two values as one source. */
static rx_status join_values(job *self)
{
    unsigned char *values = self->values;
    const rx_op *op = &self->op;
    if (!rx_devices) {
        rx_copy_flat(values, rx_pointer(op->source.address), op->bytes);
        rx_copy_flat(values + op->bytes, self->call->compare, op->bytes);
        return RX_OK;
    }
    if (rx_device_copy(rx_address(values), op->source.address, op->bytes) ||
        rx_device_copy(rx_address(values) + op->bytes, rx_address(self->call->compare), op->bytes))
        return rx_window_break(self->win, self->peer->rank, RX_ERR_TRANSPORT);
    return RX_OK;
}

/* Whether the operation can be checked and issued with no wait for another rank. */
static bool is_prompt(const job *self)
{
    rx_peer *peer = self->peer;
    const rx_op *op = &self->op;
    if (!rx_route_is_prompt(peer, op) ||
        (!rx_accumulates_by_cpu(self->win) && rx_code_is_atomic(op->code)))
        return false;
    return !rx_route_needs_target(peer) ||
           (!is_staged(op) && (!self->win->memory.attached || rx_regions_hold(peer, op)));
}

static rx_status put_off(const job *self);

RX_INLINE rx_status issue(job *self)
{
    const rx_call *call = self->call;
    rx_op *op = &self->op;
    rx_status status = place_target(self);
    if (!status && self->source_bytes)
        status = describe_own(self, &call->origin, &self->source_layout, &op->source);
    if (!status && call->fetches)
        status = describe_own(self, &call->result, &self->sink_layout, &op->sink);
    if (status)
        return status;
    if (op->completion && !self->in_task && !self->stray && !is_prompt(self))
        return put_off(self);
    if (!op->completion || self->stray)
        rx_backlog_await(self->peer);
    if (self->win->memory.attached && (status = check_attached(self)))
        return status;

    if (call->code == RX_CAS) {
        status = join_values(self);
        op->source.address = rx_address(self->values);
    }
    if (status)
        return status;
    bool partial = has_source(call) && self->source_bytes < op->bytes;
    return RX_UNLIKELY(partial) ? issue_in_two(self) : issue_op(self->peer, op);
}

/* A call that fails in transport has succeeded as a call: its request or the next synchronisation
 * gives the error. */
static bool is_stored(const rx_window *win, rx_status status)
{
    return status == win->fault.broken;
}

RX_INLINE void begin(job *self, rx_window *win, const rx_call *call, rx_completion *completion)
{
    self->win = win;
    self->call = call;
    self->in_task = self->stray = false;
    self->op = (rx_op){.code = call->code, .fetches = call->fetches, .completion = completion};
}

/* Gives the bytes that the call names. */
static rx_status check_and_issue(job *self, uint64_t *bytes)
{
    rx_status status = check_sizes(self);
    if (!status && self->call->accumulates)
        status = check_elements(self);
    *bytes = self->op.bytes;
    if (status || !*bytes)
        return status;

    status = issue(self);
    if (self->op.target.layout == &self->target_layout)
        rx_layout_release(&self->target_layout);
    if (self->op.source.layout == &self->source_layout)
        rx_layout_release(&self->source_layout);
    if (self->op.sink.layout == &self->sink_layout)
        rx_layout_release(&self->sink_layout);
    return status;
}

/* An error that is not stored in the window has had its explanation. */
static void drop_completion(const job *self, rx_status status)
{
    if (self->op.completion && status && !is_stored(self->win, status))
        self->op.completion->explained = true;
    rx_completion_drop(self->op.completion, status);
}

/* A call that has passed all checks that need no other rank. It holds its datatypes and completion.
 */
typedef struct {
    rx_task super;
    rx_call call;
    rx_peer *peer;
    rx_completion *completion;
} task;

static void hold_types(const rx_call *call, bool hold)
{
    rx_datatype_hold(call->target.type, hold);
    if (has_source(call))
        rx_datatype_hold(call->origin.type, hold);
    if (call->fetches)
        rx_datatype_hold(call->result.type, hold);
}

static void run_task(rx_task *base, rx_status error)
{
    task *saved = (task *)base;
    job self;
    uint64_t bytes;
    begin(&self, saved->peer->win, &saved->call, saved->completion);
    self.peer = saved->peer;
    self.in_task = true;
    error = rx_first_error(error, self.win->fault.broken);
    drop_completion(&self, error ? error : check_and_issue(&self, &bytes));
    hold_types(&saved->call, false);
    free(saved);
}

/* A refusal that comes before the call returns is the call's own. */
static rx_status put_off(const job *self)
{
    rx_completion *completion = self->op.completion;
    task *saved = malloc(sizeof *saved);
    if (!saved)
        return rx_fail(self->win, RX_ERR_MEMORY, self->call->name, "out of memory");
    *saved = (task){{NULL, run_task}, *self->call, self->peer, completion};
    hold_types(self->call, true);
    rx_completion_hold(completion);
    rx_backlog_add(self->peer, &saved->super);
    rx_busy_mark(self->peer);
    return completion->explained ? completion->status : RX_OK;
}

RX_INLINE rx_status admit_and_issue(job *self)
{
    const rx_call *call = self->call;
    rx_status status = rx_epoch_admit(self->win, call->rank, call->name, &self->peer);
    if (RX_UNLIKELY(status == RX_ERR_SYNC)) {
        self->stray = rx_tolerate(self->win, RX_LOOSE_NO_EPOCH, call->name);
        status = self->stray ? RX_OK : refuse_epoch(self);
    }
    if (status)
        return status;
    uint64_t bytes;
    status = check_and_issue(self, &bytes);
    if (!bytes || (status && !is_stored(self->win, status)))
        return status;
    if (RX_UNLIKELY(self->stray)) {
        status = rx_first_error(status, rx_route_flush(self->peer, RX_REMOTE));
        atomic_thread_fence(memory_order_seq_cst);
    }
    rx_peer_count_and_serve(self->peer, bytes);
    if (call->fetches && self->peer->mapped)
        rx_window_tick(self->win, &self->peer->ticks);
    return status;
}

/* Whether a call to a rank is sure to be complete when it returns, and so needs no request. */
static bool completes_at_once(rx_window *win, int rank)
{
    const rx_peer *peer = rx_peer_if_recent(win, rank);
    return peer && peer->mapped && rx_accumulates_by_cpu(win) && !win->memory.attached &&
           !rx_devices && rx_backlog_is_empty(peer);
}

int rx_call_run(rx_window *win, const rx_call *call)
{
    rx_calling(call->name);
    rx_completion *completion = NULL;
    if (call->request && completes_at_once(win, call->rank))
        rx_request_done(call->request);
    else if (call->request &&
             !(completion = rx_request_new(win->host, call->name, call->rank, call->request)))
        return rx_return(rx_fail(win, RX_ERR_MEMORY, call->name, "out of memory"));
    job self;
    begin(&self, win, call, completion);
    rx_status status = admit_and_issue(&self);
    drop_completion(&self, status);
    if (RX_LIKELY(!status) || is_stored(win, status))
        return MPI_SUCCESS;
    if (call->request)
        ompi_request_free(call->request);
    return rx_error_class(status);
}

int rx_call_element(rx_code code, const void *origin, const void *compare, void *result,
                    rx_buffer target, int rank, ompi_win_t *win)
{
    rx_call call = {.name = code == RX_CAS ? "MPI_Compare_and_swap" : "MPI_Fetch_and_op",
                    .code = code,
                    .accumulates = true,
                    .fetches = true,
                    .predefined_only = true,
                    .rank = rank,
                    .origin = {rx_address(origin), 1, target.type},
                    .result = {rx_address(result), 1, target.type},
                    .target = target,
                    .compare = compare};
    return rx_call_run(rx_window_of(win), &call);
}
