#include "observe/check/operation.h"

bool rx_call_writes(const rx_call *call)
{
    return rx_call_code(call) != RX_GET && rx_call_code(call) != RX_NO_OP;
}

static bool measure(const rx_buffer *buffer, uint64_t *bytes)
{
    int64_t product = 0;
    bool sound = buffer->type && buffer->type != MPI_DATATYPE_NULL && buffer->count >= 0 &&
                 opal_datatype_is_committed(&buffer->type->super) &&
                 !__builtin_mul_overflow(buffer->type->super.size, buffer->count, &product);
    *bytes = (uint64_t)product;
    return sound;
}

static bool read_elements(rx_operation *self, const rx_call *call)
{
    self->type = rx_element_type(call->target.type);
    return rx_code_is_atomic(self->code) &&
           (!rx_call_has_one_element(call) || rx_datatype_is_predefined(call->target.type)) &&
           rx_code_accepts(self->code, self->type) &&
           (self->code != RX_NO_OP || self->result_bytes) &&
           (!self->source_bytes || rx_element_type(call->origin.type) == self->type) &&
           (!self->result_bytes || rx_element_type(call->result.type) == self->type);
}

bool rx_operation_read(rx_operation *self, const rx_call *call)
{
    const rx_window *win = rx_window_of(call->ompi_win);
    bool fetches = rx_call_fetches(call);
    uint64_t target = 0, room = 0;
    *self = (rx_operation){.code = rx_call_code(call)};
    if (!measure(&call->target, &target) || (fetches && !measure(&call->result, &room)) ||
        (rx_call_writes(call) && !measure(&call->origin, &self->source_bytes)) ||
        self->source_bytes > target || (fetches && target > room))
        return false;
    self->result_bytes = fetches ? target : 0;
    uint64_t bytes = rx_max(self->source_bytes, self->result_bytes);
    if (!bytes || (rx_call_accumulates(call) && !read_elements(self, call)))
        return false;

    rx_member member = rx_directory_member(&win->directory, call->rank);
    int64_t start;
    if (__builtin_mul_overflow((int64_t)call->target.address, member.disp_unit, &start) ||
        !rx_runs_find(&self->target,
                      &(rx_buffer){(uint64_t)start, call->target.count, call->target.type}, bytes))
        return false;
    if (self->target.low < self->target.high &&
        self->target.high <= (win->memory.attached ? INT64_MAX : member.size))
        return true;
    free(self->target.vectors);
    return false;
}
