/* Hands the operation of a call to the layers that carry it out, at once or as a task. */
#ifndef RX_API_ISSUE_H
#define RX_API_ISSUE_H

#include "accumulate/accumulate.h"

/* An operation on its way down. All has been checked, except perhaps the regions of a dynamic
 * window. */
typedef struct {
    rx_peer *peer;
    const char *call;
    rx_op op;           /* what is left of it */
    uint64_t only_read; /* the last bytes, where the origin describes less than the target */
    bool in_regions;    /* attached memory is known to hold it */
    bool is_staged;
    struct rx_stage *stage; /* the chunk that is under way, or NULL */
} rx_job;

rx_status rx_job_issue_in_parts(rx_job *job);

/* A job with a completion belongs to a request, and is issued without waiting for another rank. */
RX_INLINE rx_status rx_job_issue(rx_job *job)
{
    if (job->op.completion || job->op.notifies || job->only_read || !job->in_regions ||
        job->is_staged)
        return rx_job_issue_in_parts(job);
    rx_backlog_await(job->peer);
    return rx_issue(job->peer, &job->op);
}

/* Explains why the bytes from `low` up to `high` are refused. */
rx_status rx_job_refuse_range(const rx_job *job, int64_t low, int64_t high);

#endif
