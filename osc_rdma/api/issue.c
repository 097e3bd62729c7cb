#include "api/issue.h"

#include <inttypes.h>
#include <stdlib.h>

#include "api/staged.h"
#include "core/data/compiled.h"
#include "route/regions.h"
#include "window/fault.h"

rx_status rx_job_refuse_range(const rx_job *job, int64_t low, int64_t high)
{
    const rx_peer *peer = job->peer;
    uint64_t bytes = (uint64_t)high - (uint64_t)low;
    if (peer->win->memory.attached)
        return rx_fail(peer->win, RX_ERR_RANGE, job->call,
                       "%" PRIu64 " bytes at address %#" PRIx64 " are not all attached at rank %d",
                       bytes, (uint64_t)low, peer->rank);
    return rx_fail(peer->win, RX_ERR_RANGE, job->call,
                   "%" PRIu64 " bytes at offset %" PRId64
                   " are outside rank %d's window of %" PRIu64 " bytes",
                   bytes, low, peer->rank, peer->size);
}

/* A rank's own regions can be asked directly, unless a network needs their keys. */
static rx_status check_regions(rx_job *job)
{
    const rx_window *win = job->peer->win;
    const rx_op *op = &job->op;
    rx_status status = RX_OK;
    if (job->peer->rank != win->rank || win->memory.rma)
        status = rx_regions_check(job->peer, op);
    else if (!rx_exposed_holds(&win->memory.exposed, op))
        status = RX_ERR_RANGE;
    job->in_regions = !status;
    if (status != RX_ERR_RANGE)
        return status;
    if (op->completion)
        op->completion->explained = true;
    return rx_job_refuse_range(job, (int64_t)op->low, (int64_t)op->high);
}

/* Issues the next part, and leaves out of the job what it has issued. */
static rx_status issue_part(rx_job *job)
{
    RX_ASSERT(job->op.bytes);
    rx_op *op = &job->op;
    uint64_t bytes = op->bytes;
    if (bytes > job->only_read)
        op->bytes -= job->only_read;
    else
        op->code = RX_NO_OP;
    if (op->attempt)
        op->attempt->issued = 0;
    rx_status status =
        job->is_staged ? rx_issue_staged(job->peer, op, &job->stage) : rx_issue(job->peer, op);
    uint64_t issued = op->attempt && rx_is_postponed(status) ? op->attempt->issued : op->bytes;
    op->bytes = bytes;
    rx_op_skip(op, issued);
    return status;
}

static rx_status carry_on(rx_job *job, rx_attempt *attempt)
{
    job->op.attempt = attempt;
    rx_status status = job->in_regions || !job->op.bytes ? RX_OK : check_regions(job);
    while (!status && job->op.bytes)
        status = issue_part(job);
    return status || !job->op.notifies ? status : rx_route_notify(job->peer, &job->op);
}

/* An operation that was put off. It holds references to its layouts and its completion. */
typedef struct {
    rx_task super;
    rx_job job;
} task;

static rx_status run_task(rx_task *self, rx_attempt *attempt)
{
    return carry_on(&((task *)self)->job, attempt);
}

static void end_task(rx_task *self, rx_status status)
{
    rx_job *job = &((task *)self)->job;
    rx_stage_drop(job->stage);
    rx_span_drop(job->op.target);
    rx_span_drop(job->op.source);
    rx_span_drop(job->op.sink);
    rx_completion_drop(job->op.completion, status);
    free(self);
}

/* Makes a task of the rest of a job. Part of the operation may be under way, so a lack of memory
 * breaks the window. */
static rx_status put_off(const rx_job *job, rx_attempt attempt)
{
    RX_ASSERT(job->op.completion);
    rx_peer *peer = job->peer;
    task *self = malloc(sizeof *self);
    if (!self) {
        rx_stage_drop(job->stage);
        return rx_window_break(peer->win, peer->rank, RX_ERR_MEMORY);
    }
    *self = (task){
        {NULL, job->call, job->is_staged || !job->in_regions, attempt, run_task, end_task}, *job};
    rx_op *op = &self->job.op;
    rx_span *spans[] = {&op->target, &op->source, &op->sink};
    for (size_t i = 0; i < RX_COUNT_OF(spans); i++) {
        if (rx_span_keep(spans[i], op->bytes))
            rx_window_break(peer->win, peer->rank, RX_ERR_MEMORY);
    }
    rx_completion_hold(op->completion);
    rx_backlog_add(peer, &self->super);
    rx_busy_mark(peer);
    return RX_OK;
}

rx_status rx_job_issue_in_parts(rx_job *job)
{
    if (!job->op.completion) {
        rx_backlog_await(job->peer);
        return carry_on(job, NULL);
    }
    rx_attempt attempt = {0};
    rx_status status = rx_backlog_is_empty(job->peer) ? carry_on(job, &attempt) : RX_LATER;
    job->op.attempt = NULL;
    return rx_is_postponed(status) ? put_off(job, attempt) : status;
}
