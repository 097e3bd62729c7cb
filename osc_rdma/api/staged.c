#include "api/staged.h"

#include <stdlib.h>

#include "core/part.h"
#include "host/device.h"
#include "memory/staging.h"
#include "window/fault.h"

enum {
    CHUNK_BYTES = 8 << 20
};

/* A buffer in host memory for one chunk. It lasts until the routes have dropped their holds on its
 * completion too. */
struct rx_stage {
    rx_completion completion;
    uint64_t capacity, bytes, issued;
    unsigned char buffer[]; /* the source, and then the result */
};

/* The stage of the last operation, kept since a new one would have to fault its pages in. */
static rx_stage *_Atomic spare;

/* A buffer lies wholly on a device or wholly in host memory, so its first byte decides. */
static bool is_on_device(rx_span span)
{
    rx_cursor cursor;
    rx_cursor_open(&cursor, span);
    return rx_device_holds(rx_cursor_peek(&cursor, 1).start);
}

bool rx_is_staged(const rx_op *op)
{
    return is_on_device(op->source) || is_on_device(op->sink);
}

static void keep_stage(rx_completion *completion)
{
    free(atomic_exchange(&spare, (rx_stage *)completion));
}

/* Frees the buffer that is kept for the next operation. */
static void stop_part(void)
{
    keep_stage(NULL);
}

static rx_stage *take_stage(uint64_t capacity, uint64_t bytes)
{
    rx_stage *self = atomic_exchange(&spare, NULL);
    if (self && self->capacity >= capacity) {
        capacity = self->capacity;
    } else {
        free(self);
        self = malloc(sizeof *self + capacity);
    }
    if (self)
        *self = (rx_stage){{.count = 1, .complete = keep_stage}, capacity, bytes, 0};
    return self;
}

void rx_stage_drop(rx_stage *stage)
{
    rx_completion_drop(stage ? &stage->completion : NULL, RX_OK);
}

static rx_status begin_chunk(const rx_op *op, rx_stage **stage)
{
    uint64_t bytes = rx_min(op->bytes, CHUNK_BYTES - CHUNK_BYTES % rx_type_size[op->type]);
    uint64_t source_bytes = rx_source_bytes(op->code, bytes);
    rx_stage *self = *stage = take_stage(source_bytes + (op->fetches ? bytes : 0), bytes);
    if (!self)
        return RX_ERR_MEMORY;
    rx_cursor source;
    rx_cursor_open(&source, op->source);
    return rx_stage_in(self->buffer, &source, source_bytes);
}

static rx_status finish_chunk(rx_peer *peer, const rx_op *op, rx_stage *self)
{
    uint64_t result = rx_address(self->buffer) + rx_source_bytes(op->code, self->bytes);
    rx_op chunk = *op;
    chunk.bytes = self->bytes;
    chunk.source = (rx_span){rx_address(self->buffer), NULL, 0};
    chunk.sink = (rx_span){result, NULL, 0};
    chunk.completion = &self->completion;
    rx_op_skip(&chunk, self->issued);
    if (op->attempt)
        op->attempt->issued = 0;
    rx_status status = chunk.bytes ? rx_issue(peer, &chunk) : RX_OK;
    self->issued += op->attempt && rx_is_postponed(status) ? op->attempt->issued : chunk.bytes;
    if (!op->attempt)
        status = rx_first_error(status, rx_route_flush(peer, RX_LOCAL));
    else if (!status && self->completion.count > 1)
        status = RX_LATER;
    if (status || !op->fetches || self->completion.status)
        return status;
    rx_cursor sink;
    rx_cursor_open(&sink, op->sink);
    return rx_stage_out(&sink, rx_pointer(result), self->bytes);
}

rx_status rx_issue_staged(rx_peer *peer, const rx_op *op, rx_stage **stage)
{
    rx_status status = RX_OK;
    for (rx_op rest = *op; !status && rest.bytes;) {
        status = *stage ? RX_OK : begin_chunk(&rest, stage);
        if (!status)
            status = finish_chunk(peer, &rest, *stage);
        if (rx_is_postponed(status))
            return rx_op_stop(op, op->bytes - rest.bytes, status);
        if (!status && op->completion && (*stage)->completion.status)
            op->completion->status = (*stage)->completion.status;
        rx_op_skip(&rest, status ? 0 : (*stage)->bytes);
        rx_stage_drop(*stage);
        *stage = NULL;
    }
    return status ? rx_window_break(peer->win, peer->rank, status) : RX_OK;
}

RX_PART(RX_STAGE_SPARES, NULL, stop_part);
