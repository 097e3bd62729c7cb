#include "net/ucp/probe.h"

#include "net/ucp/memory.h"
#include "progress/poll.h"

/* Two new workers stand for origin and target. An operation counts as the NIC's if it can finish
 * while the target has nothing to do. It gets several tries, since the first may give the target
 * the work of connecting. */
enum {
    TRIES = 8,
    LIMIT_SECONDS = 30 /* for each step */
};

typedef struct {
    rx_ucp_worker origin, target;
    ucp_ep_h endpoint;
    ucp_rkey_h key;
    bool failed;
    uint64_t word, operand, result;
} trial;

typedef ucs_status_ptr_t operation(trial *self);

static ucs_status_ptr_t get(trial *self)
{
    ucp_request_param_t params = {0};
    return rx_ucx.ucp_get_nbx(self->endpoint, &self->result, sizeof self->result,
                              rx_address(&self->word), self->key, &params);
}

static ucs_status_ptr_t flush(trial *self)
{
    ucp_request_param_t params = {0};
    return rx_ucx.ucp_ep_flush_nbx(self->endpoint, &params);
}

static ucs_status_ptr_t fetch_and_add(trial *self)
{
    ucp_request_param_t params = {
        .op_attr_mask = UCP_OP_ATTR_FIELD_DATATYPE | UCP_OP_ATTR_FIELD_REPLY_BUFFER,
        .datatype = ucp_dt_make_contig(sizeof self->word),
        .reply_buffer = &self->result,
    };
    return rx_ucx.ucp_atomic_op_nbx(self->endpoint, UCP_ATOMIC_OP_ADD, &self->operand, 1,
                                    rx_address(&self->word), self->key, &params);
}

/* Returns whether the target had work meanwhile. */
static bool await(trial *self, ucs_status_ptr_t request)
{
    bool worked = false;
    self->failed |= UCS_PTR_IS_ERR(request);
    if (!UCS_PTR_IS_PTR(request))
        return false;
    uint64_t deadline = rx_nanoseconds() + LIMIT_SECONDS * UINT64_C(1000000000);
    for (unsigned spins = 0;
         rx_ucx.ucp_request_check_status(request) == UCS_INPROGRESS && rx_nanoseconds() < deadline;
         rx_relax(&spins)) {
        worked |= rx_ucx.ucp_worker_progress(self->target.handle) != 0;
        rx_ucx.ucp_worker_progress(self->origin.handle);
    }
    self->failed |= rx_ucx.ucp_request_check_status(request) != UCS_OK;
    rx_ucx.ucp_request_free(request);
    return worked;
}

static bool is_offloaded(trial *self, operation *post)
{
    for (int i = 0; i < TRIES && !self->failed; i++) {
        if (!await(self, post(self)))
            return !self->failed;
    }
    return false;
}

static void ignore_failure(void *argument, ucp_ep_h endpoint, ucs_status_t status)
{
    (void)argument;
    (void)endpoint;
    (void)status;
}

static rx_offload try_endpoint(trial *self, const rx_ucp_memory *memory, bool reports_failures)
{
    self->failed = false;
    if (rx_ucp_endpoint_create(&self->origin, self->target.address, reports_failures,
                               (ucp_err_handler_t){ignore_failure, NULL}, &self->endpoint) ||
        rx_ucx.ucp_ep_rkey_unpack(self->endpoint, memory->key, &self->key))
        return RX_OFFLOAD_NOTHING;
    rx_offload found = RX_OFFLOAD_NOTHING;
    /* A flush makes the connection first, since UCX can cancel a flush that never ends, but not a
     * get. */
    await(self, flush(self));
    bool has_atomics = !reports_failures || rx_ucx_reporting_allows_atomics();
    if (is_offloaded(self, get))
        found = has_atomics && is_offloaded(self, fetch_and_add) ? RX_OFFLOAD_ATOMICS
                                                                 : RX_OFFLOAD_TRANSFERS;
    await(self, flush(self));
    rx_ucx.ucp_rkey_destroy(self->key);
    return found;
}

/* UCX may emulate more on an endpoint that reports failures: 1.18 then does gets on Soft-RoCE. */
static rx_offload try_both_kinds(trial *self, const rx_ucp_memory *memory, bool *reports_failures)
{
    rx_offload reporting = try_endpoint(self, memory, true);
    rx_offload silent =
        reporting < RX_OFFLOAD_ATOMICS ? try_endpoint(self, memory, false) : reporting;
    *reports_failures = reporting >= silent;
    return *reports_failures ? reporting : silent;
}

rx_offload rx_ucp_probe(bool *reports_failures)
{
    trial self = {0};
    rx_ucp_memory *memory = rx_ucp_map(&self.word, sizeof self.word, true);
    rx_offload found = RX_OFFLOAD_NOTHING;
    if (memory && !rx_ucp_worker_create(&self.origin) && !rx_ucp_worker_create(&self.target))
        found = try_both_kinds(&self, memory, reports_failures);
    rx_ucp_worker_destroy(&self.origin);
    rx_ucp_worker_destroy(&self.target);
    if (memory)
        rx_ucp_unmap(memory);
    return found;
}
