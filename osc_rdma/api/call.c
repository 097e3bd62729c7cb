#include "api/call.h"

#include <inttypes.h>
#include <stdio.h>

#include "api/issue.h"
#include "api/shortcuts.h"
#include "api/staged.h"
#include "api/status.h"
#include "epoch/epoch.h"
#include "host/device.h"

typedef struct {
    rx_window *win;
    const rx_call *call;
    rx_job job;
    uint64_t source_bytes;
    rx_layout target_layout, source_layout, sink_layout;
    rx_swap_values values;
} reading;

RX_INLINE rx_status measure(const reading *self, const rx_buffer *buffer, const char *side,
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
RX_INLINE rx_status check_sizes(reading *self)
{
    const rx_call *call = self->call;
    uint64_t target = 0, source = 0, sink = 0;
    rx_status status = measure(self, &call->target, "target", &target);
    if (!status && rx_source_bytes(self->job.op.code, 1))
        status = measure(self, &call->origin, "origin", &source);
    if (!status && self->job.op.fetches)
        status =
            measure(self, &call->result, rx_call_accumulates(call) ? "result" : "origin", &sink);
    if (status)
        return status;
    if (RX_UNLIKELY(source > target || (self->job.op.fetches && target > sink)))
        return rx_fail(self->win, RX_ERR_TRUNCATE, call->name,
                       "%" PRIu64 " bytes do not fit the %" PRIu64 " that the receiving side "
                       "describes (target rank %d)",
                       source > target ? source : target, source > target ? target : sink,
                       call->rank);
    self->source_bytes = source;
    self->job.op.bytes = self->job.op.fetches ? target : source;
    return RX_OK;
}

RX_INLINE rx_type element_of(ompi_datatype_t *type)
{
    rx_type known = rx_known_type(type);
    return RX_LIKELY(known) ? known : rx_element_type(type);
}

/* Where the types differ and yet nothing is computed across them, the bytes are copied. */
RX_NOINLINE static rx_status reconcile_types(reading *self)
{
    const rx_call *call = self->call;
    rx_op *op = &self->job.op;
    bool computes = rx_code_computes(op->code) && self->source_bytes;
    if ((computes && (!op->type || element_of(call->origin.type) != op->type)) ||
        !rx_tolerate(self->win, RX_LOOSE_MIXED_TYPES, call->name))
        return rx_fail(self->win, RX_ERR_TYPE, call->name,
                       "the datatypes are not all made of one and the same predefined type");
    uint64_t size = rx_type_size[op->type];
    if (!size || op->bytes % size || self->source_bytes % size)
        op->type = RX_UINT8;
    return RX_OK;
}

/* A compare-and-swap on anything but one predefined integer compares the bits, as an integer of the
 * same size. Other sizes are refused. */
RX_NOINLINE static rx_status reconcile_swap(reading *self)
{
    const rx_call *call = self->call;
    const ompi_datatype_t *type = call->target.type;
    uint64_t bytes = self->job.op.bytes;
    bool is_integer =
        rx_code_accepts(RX_CAS, self->job.op.type) && bytes == rx_type_size[self->job.op.type];
    bool fits = bytes <= 2 * sizeof(uint64_t) && !(bytes & (bytes - 1)) &&
                rx_datatype_is_dense(type, 1) && !type->super.true_lb;
    if (!fits || (!is_integer && !rx_tolerate(self->win, RX_LOOSE_SWAP, call->name)))
        return rx_fail(self->win, RX_ERR_TYPE, call->name,
                       "the operation is not defined on the datatype %s", type->name);
    self->job.op.type =
        bytes > sizeof(uint64_t) ? RX_INT128 : (rx_type)(RX_UINT8 + __builtin_ctzl(bytes));
    return RX_OK;
}

RX_INLINE rx_status check_elements(reading *self)
{
    const rx_call *call = self->call;
    ompi_datatype_t *target = call->target.type;
    if (!rx_code_is_atomic(self->job.op.code))
        return rx_fail(self->win, RX_ERR_OP, call->name, "the operation is not a predefined one");
    bool derived_element = rx_call_has_one_element(call) && !rx_datatype_is_predefined(target);
    if (derived_element)
        rx_tolerate(self->win, RX_LOOSE_DERIVED_ELEMENT, call->name);
    if (!self->job.op.bytes)
        return RX_OK;

    rx_type type = self->job.op.type = element_of(target);
    if (self->job.op.code == RX_CAS && (derived_element || !rx_code_accepts(RX_CAS, type)))
        return reconcile_swap(self);
    rx_status status = RX_OK;
    if (!type || (self->source_bytes && element_of(call->origin.type) != type) ||
        (self->job.op.fetches && element_of(call->result.type) != type))
        status = reconcile_types(self);
    if (!status && !rx_code_accepts(self->job.op.code, self->job.op.type))
        return rx_fail(self->win, RX_ERR_OP, call->name,
                       "the operation is not defined on the datatype %s", target->name);
    return status;
}

RX_NOINLINE static rx_status refuse_range(const reading *self, __int128_t first, __int128_t last)
{
    const rx_peer *peer = self->job.peer;
    int64_t displacement = (int64_t)self->call->target.address;
    __int128_t start = (__int128_t)displacement * peer->disp_unit;
    __int128_t low = start + first, high = start + last;
    if (start == (int64_t)start && low == (int64_t)low && high == (int64_t)high)
        return rx_job_refuse_range(&self->job, (int64_t)low, (int64_t)high);
    return rx_fail(self->win, RX_ERR_RANGE, self->call->name,
                   "displacement %" PRId64 " in units of %" PRId64
                   " bytes is outside rank %d's window of %" PRIu64 " bytes",
                   displacement, peer->disp_unit, peer->rank, peer->size);
}

RX_NOINLINE static rx_status refuse_epoch(const reading *self)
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
                       (int64_t)(call->target.address * (uint64_t)self->job.peer->disp_unit),
                       self->job.peer->size);
    return rx_fail(self->win, RX_ERR_SYNC, call->name,
                   "no epoch covers rank %d, the target of %" PRIu64 " bytes at %s: %s", call->rank,
                   bytes, place, rx_epoch_describe(self->win));
}

RX_INLINE rx_status describe(const reading *self, const rx_buffer *buffer, rx_layout *layout,
                             rx_span *span)
{
    rx_status status = rx_describe(buffer, layout, span);
    if (RX_LIKELY(!status))
        return RX_OK;
    return rx_fail(self->win, status, self->call->name, "a datatype %s",
                   status == RX_ERR_MEMORY ? "does not fit in memory" : "is nested too deeply");
}

/* Where the origin has the target's datatype, it has its layout too. */
RX_INLINE rx_status describe_own(reading *self, const rx_buffer *buffer, rx_layout *layout,
                                 rx_span *span)
{
    if (!self->job.op.target.layout || !rx_buffers_are_alike(*buffer, self->call->target))
        return describe(self, buffer, layout, span);
    *span = (rx_span){buffer->address, self->job.op.target.layout, 0};
    return RX_OK;
}

/* Checks the range, and turns the target's span from an offset from the displacement into one from
 * the start of the window. */
RX_INLINE rx_status place_target(reading *self)
{
    const rx_peer *peer = self->job.peer;
    rx_op *op = &self->job.op;
    int64_t first = (int64_t)op->target.address, last;
    if (op->target.layout ? !rx_layout_bounds(op->target.layout, &first, &last)
                          : __builtin_add_overflow(first, op->bytes, &last))
        return refuse_range(self, 0, (__int128_t)1 << 65);
    uint64_t reach = (uint64_t)last - (uint64_t)first;
    if (RX_UNLIKELY(!rx_peer_locate(peer, self->call->target.address, first, reach,
                                    rx_peer_limit(peer), &op->low)))
        return refuse_range(self, first, last);
    op->high = op->low + reach;
    op->target.address += op->low - (uint64_t)first;
    return RX_OK;
}

static rx_status join_values(reading *self)
{
    rx_op *op = &self->job.op;
    uint64_t values = rx_address(self->values.bytes), source = op->source.address;
    op->source.address = values;
    if (!self->win->may_see_devices) {
        rx_copy_flat(rx_pointer(values), rx_pointer(source), op->bytes);
        rx_copy_flat(rx_pointer(values + op->bytes), self->call->compare, op->bytes);
    } else if (rx_device_copy(values, source, op->bytes) ||
               rx_device_copy(values + op->bytes, rx_address(self->call->compare), op->bytes)) {
        return rx_window_break(self->win, self->call->rank, RX_ERR_TRANSPORT);
    }
    return RX_OK;
}

/* Fills in all of the operation but its place in the window. It has no bytes if there is nothing to
 * do. */
RX_INLINE rx_status read_types(reading *self)
{
    const rx_call *call = self->call;
    rx_op *op = &self->job.op;
    rx_status status = check_sizes(self);
    if (!status && rx_call_accumulates(call))
        status = check_elements(self);
    if (status || !op->bytes)
        return status;
    rx_buffer shape = {0, call->target.count, call->target.type};
    status = describe(self, &shape, &self->target_layout, &op->target);
    if (!status && self->source_bytes)
        status = describe_own(self, &call->origin, &self->source_layout, &op->source);
    if (!status && op->fetches)
        status = describe_own(self, &call->result, &self->sink_layout, &op->sink);
    if (rx_source_bytes(op->code, 1))
        self->job.only_read = op->bytes - self->source_bytes;
    return status || op->code != RX_CAS ? status : join_values(self);
}

RX_INLINE void release_layouts(const rx_op *op)
{
    rx_description_release(op->target.layout);
    if (op->source.layout != op->target.layout)
        rx_description_release(op->source.layout);
    if (op->sink.layout != op->target.layout)
        rx_description_release(op->sink.layout);
}

/* Whether an operation is sure to be complete once it is issued, and so needs no completion. */
RX_INLINE bool completes_at_once(const rx_peer *peer, const rx_op *op)
{
    return peer->mapped && (!rx_code_is_atomic(op->code) || rx_accumulates_by_cpu(peer->win)) &&
           !peer->win->memory.attached && rx_backlog_is_empty(peer);
}

/* A call that fails in transport has succeeded as a call: its request or the next synchronisation
 * gives the error. */
RX_INLINE bool is_refusal(const rx_window *win, rx_status status)
{
    return status && status != win->fault.broken;
}

/* A stray call is one that no epoch covers. */
RX_INLINE rx_status issue(reading *self, bool stray)
{
    const rx_call *call = self->call;
    rx_job *job = &self->job;
    rx_peer *peer = job->peer;
    uint64_t bytes = job->op.bytes;
    if (call->request && !stray && !completes_at_once(peer, &job->op) &&
        !(job->op.completion = rx_request_new(call->ompi_win, call->name, call->rank)))
        return rx_fail(self->win, RX_ERR_MEMORY, call->name, "out of memory");
    job->is_staged = RX_UNLIKELY(self->win->may_see_devices) && rx_is_staged(&job->op);
    rx_status status = rx_job_issue(job);
    if (RX_UNLIKELY(is_refusal(self->win, status)))
        return status;
    if (RX_UNLIKELY(stray)) {
        status = rx_first_error(status, rx_route_flush(peer, RX_REMOTE));
        atomic_thread_fence(memory_order_seq_cst);
    }
    if (RX_LIKELY(bytes))
        rx_peer_count_and_serve(peer, bytes);
    if (job->op.fetches && peer->mapped)
        rx_peer_tick(peer, job->op.code);
    return status;
}

RX_INLINE rx_status admit_and_issue(reading *self)
{
    const rx_call *call = self->call;
    rx_status status = rx_epoch_admit(self->win, call->rank, call->name, &self->job.peer);
    bool stray = RX_UNLIKELY(status == RX_ERR_SYNC);
    if (stray)
        status = rx_tolerate(self->win, RX_LOOSE_NO_EPOCH, call->name) ? RX_OK : refuse_epoch(self);
    if (!status)
        status = read_types(self);
    if (!status && self->job.op.bytes)
        status = place_target(self);
    if (!status && (self->job.op.bytes || call->notifies))
        status = issue(self, stray);
    release_layouts(&self->job.op);
    return status;
}

static void give_request(const reading *self, rx_status status, bool refused)
{
    ompi_request_t **request = self->call->request;
    rx_completion *completion = self->job.op.completion;
    if (!completion) {
        *request = refused ? MPI_REQUEST_NULL : &ompi_request_empty;
        return;
    }
    if (refused)
        completion->explained = true;
    rx_request_hand_over(completion, status, request);
    if (refused)
        ompi_request_free(request);
}

int rx_call_run(const rx_call *call)
{
    rx_calling(call->name);
    reading self;
    self.win = rx_window_of(call->ompi_win);
    self.call = call;
    /* Field by field, since GCC would clear a whole struct by an instruction that takes 20 ns to
     * start. */
    rx_op *op = &self.job.op;
    op->code = rx_call_code(call);
    op->type = RX_TYPE_NONE;
    op->fetches = rx_call_fetches(call);
    op->notifies = call->notifies;
    op->target = (rx_span){0, NULL, 0};
    op->source = (rx_span){0, NULL, 0};
    op->sink = (rx_span){0, NULL, 0};
    op->completion = NULL;
    op->attempt = NULL;
    self.job.call = call->name;
    self.job.only_read = 0;
    self.job.in_regions = !self.win->memory.attached;
    self.job.stage = NULL;
    rx_status status = admit_and_issue(&self);
    bool refused = is_refusal(self.win, status);
    if (call->request)
        give_request(&self, status, refused);
    return refused ? rx_error_class(status) : MPI_SUCCESS;
}
