#include "api/call.h"

#include <inttypes.h>
#include <stdio.h>

#include "accumulate/accumulate.h"
#include "api/entries.h"
#include "epoch/epoch.h"
#include "host/device.h"
#include "host/request.h"
#include "route/view.h"

typedef struct {
    rx_window *win;
    const rx_call *call;
    rx_peer *peer;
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
                       "the %s count of %d elements of %zu bytes is out of range", side,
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

RX_INLINE rx_status check_elements(job *self)
{
    const rx_call *call = self->call;
    ompi_datatype_t *target = call->target.type;
    if (call->code < RX_NO_OP)
        return rx_fail(self->win, RX_ERR_OP, call->name, "the operation is not a predefined one");
    if (call->predefined_only && !rx_datatype_is_predefined(target))
        return rx_fail(self->win, RX_ERR_TYPE, call->name, "the datatype is not a predefined one");
    if (!self->op.bytes)
        return RX_OK;

    rx_type type = self->op.type = element_of(target);
    if (!type || (self->source_bytes && element_of(call->origin.type) != type) ||
        (call->fetches && element_of(call->result.type) != type))
        return rx_fail(self->win, RX_ERR_TYPE, call->name,
                       "the datatypes are not all made of one and the same predefined type");
    if (!rx_code_accepts(call->code, type))
        return rx_fail(self->win, call->code == RX_CAS ? RX_ERR_TYPE : RX_ERR_OP, call->name,
                       "the operation is not defined on the datatype %s", target->name);
    return RX_OK;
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
    if (self->win->dynamic)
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
    if (self->win->dynamic)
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

/* A dynamic window's own regions can be asked directly, unless the BTL needs their handles. */
RX_INLINE rx_status check_attached(const job *self)
{
    const rx_window *win = self->win;
    if (self->peer->rank == win->rank && !win->plan.uses_rdma)
        return rx_exposed_holds(&win->exposed, &self->op) ? RX_OK : RX_ERR_RANGE;
    return rx_view_check(self->peer, &self->op);
}

RX_INLINE rx_status place_target(job *self)
{
    const rx_call *call = self->call;
    rx_op *op = &self->op;
    rx_buffer shape = {0, call->target.count, call->target.type};
    rx_status status = rx_describe(&shape, &self->target_layout, &op->target);
    if (status)
        return status;

    __int128_t start = (__int128_t)(int64_t)call->target.address * self->peer->disp_unit +
                       (int64_t)op->target.address;
    int64_t first = 0, last = (int64_t)op->bytes;
    if (op->target.layout && !rx_layout_bounds(op->target.layout, &first, &last))
        return refuse_range(self, 0, (__int128_t)1 << 64);
    __int128_t low = start + first, high = start + last;
    if (RX_UNLIKELY(low < 0 || high > (self->win->dynamic ? INT64_MAX : self->peer->size)))
        return refuse_range(self, low, high);
    op->target.address = (uint64_t)start;
    op->low = (uint64_t)low;
    op->high = (uint64_t)high;
    status = self->win->dynamic ? check_attached(self) : RX_OK;
    return status == RX_ERR_RANGE ? refuse_range(self, low, high) : status;
}

/* The first byte tells, since a buffer lies on one side as a whole. */
static bool is_on_device(rx_span span)
{
    rx_cursor cursor;
    rx_cursor_open(&cursor, span);
    return rx_device_holds(rx_cursor_peek(&cursor, 1).start);
}

RX_INLINE rx_status issue_op(rx_peer *peer, const rx_op *op)
{
    if (RX_UNLIKELY(rx_devices) && (is_on_device(op->source) || is_on_device(op->sink)))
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

RX_INLINE rx_status issue(job *self)
{
    const rx_call *call = self->call;
    rx_op *op = &self->op;
    rx_status status = place_target(self);
    if (!status && self->source_bytes)
        status = rx_describe(&call->origin, &self->source_layout, &op->source);
    if (!status && call->fetches)
        status = rx_describe(&call->result, &self->sink_layout, &op->sink);
    if (status)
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

RX_INLINE rx_status prepare_and_issue(job *self)
{
    const rx_call *call = self->call;
    rx_status status = rx_epoch_admit(self->win, call->rank, call->name, &self->peer);
    if (RX_UNLIKELY(status == RX_ERR_SYNC))
        return refuse_epoch(self);
    if (!status)
        status = check_sizes(self);
    if (!status && call->accumulates)
        status = check_elements(self);
    if (status || !self->op.bytes)
        return status;

    uint64_t bytes = self->op.bytes;
    status = issue(self);
    if (!status || is_stored(self->win, status))
        rx_peer_count(self->peer, bytes);
    if (self->op.target.layout)
        rx_layout_release(&self->target_layout);
    if (self->op.source.layout)
        rx_layout_release(&self->source_layout);
    if (self->op.sink.layout)
        rx_layout_release(&self->sink_layout);
    if (call->fetches && self->peer->route == RX_MAPPED)
        rx_window_tick(self->win, &self->peer->ticks);
    return status;
}

int rx_call_run(rx_window *win, const rx_call *call)
{
    rx_calling(call->name);
    job self;
    self.win = win;
    self.call = call;
    self.op = (rx_op){.code = call->code, .fetches = call->fetches};
    if (call->request) {
        self.op.ticket = rx_request_new(win->host, call->request);
        if (!self.op.ticket)
            return rx_return(rx_fail(win, RX_ERR_MEMORY, call->name, "out of memory"));
    }
    rx_status status = prepare_and_issue(&self);
    rx_ticket_drop(self.op.ticket, status);
    if (RX_LIKELY(!status) || is_stored(win, status))
        return MPI_SUCCESS;
    if (call->request)
        ompi_request_free(call->request);
    return rx_error_class(status);
}
