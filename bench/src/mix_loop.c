/* The timed loop of a mixed cell. */
#include "mix.h"

#include <stdlib.h>

struct handles {
    MPI_Win win;
    MPI_Datatype own, target;
    MPI_Op op;
    MPI_Group group;
    MPI_Request *requests;
};

/* Inlined with a constant call. */
static inline __attribute__((always_inline)) void issue(const struct mix_calls *c, int call,
                                                        struct handles h, int k)
{
    const char *source = c->source + k * c->own_step;
    char *result = c->result + k * c->own_step;
    MPI_Aint at = c->start + k * c->target_step;
    int n = c->own_count, m = c->target_count, to = c->peer;
    if (call == MIX_PUT)
        MPI_Put(source, n, h.own, to, at, m, h.target, h.win);
    else if (call == MIX_GET)
        MPI_Get(result, n, h.own, to, at, m, h.target, h.win);
    else if (call == MIX_ACC)
        MPI_Accumulate(source, n, h.own, to, at, m, h.target, h.op, h.win);
    else if (call == MIX_GET_ACC)
        MPI_Get_accumulate(source, n, h.own, result, n, h.own, to, at, m, h.target, h.op, h.win);
    else if (call == MIX_FOP)
        MPI_Fetch_and_op(source, result, h.own, to, at, h.op, h.win);
    else if (call == MIX_CAS)
        MPI_Compare_and_swap(source, source + c->burst * c->own_step, result, h.own, to, at, h.win);
    else if (call == MIX_RPUT)
        MPI_Rput(source, n, h.own, to, at, m, h.target, h.win, &h.requests[k]);
    else if (call == MIX_RGET)
        MPI_Rget(result, n, h.own, to, at, m, h.target, h.win, &h.requests[k]);
    else if (call == MIX_RACC)
        MPI_Raccumulate(source, n, h.own, to, at, m, h.target, h.op, h.win, &h.requests[k]);
    else
        MPI_Rget_accumulate(source, n, h.own, result, n, h.own, to, at, m, h.target, h.op, h.win,
                            &h.requests[k]);
}

static inline __attribute__((always_inline)) void burst_of(const struct mix_calls *c, int call,
                                                           struct handles h)
{
    for (int k = 0; k < c->burst; k++) {
        MPI_Datatype fresh = MPI_DATATYPE_NULL;
        if (c->own_is_fresh || c->target_is_fresh) {
            fresh = mix_new_type();
            h.own = c->own_is_fresh ? fresh : h.own;
            h.target = c->target_is_fresh ? fresh : h.target;
        }
        issue(c, call, h, k);
        if (fresh != MPI_DATATYPE_NULL)
            MPI_Type_free(&fresh);
    }
    if (call >= MIX_RPUT)
        MPI_Waitall(c->burst, h.requests, (MPI_Status *)(h.requests + c->burst));
}

static void burst(const struct mix_calls *c, struct handles h)
{
#define CASE(call)                                                                                 \
    case call:                                                                                     \
        burst_of(c, call, h);                                                                      \
        break
    switch (c->call) {
        CASE(MIX_PUT);
        CASE(MIX_GET);
        CASE(MIX_ACC);
        CASE(MIX_GET_ACC);
        CASE(MIX_FOP);
        CASE(MIX_CAS);
        CASE(MIX_RPUT);
        CASE(MIX_RGET);
        CASE(MIX_RACC);
    default:
        burst_of(c, MIX_RGET_ACC, h);
    }
}

static void one_epoch(const struct mix_calls *c, struct handles h)
{
    if (c->epoch == MIX_FLUSH) {
        burst(c, h);
        if (c->call != MIX_RGET && c->call != MIX_RGET_ACC)
            MPI_Win_flush(c->peer, h.win);
    } else if (c->epoch == MIX_FENCE) {
        if (c->is_origin)
            burst(c, h);
        MPI_Win_fence(0, h.win);
    } else if (c->epoch != MIX_PSCW) {
        MPI_Win_lock(c->epoch == MIX_SHARED ? MPI_LOCK_SHARED : MPI_LOCK_EXCLUSIVE, c->peer, 0,
                     h.win);
        burst(c, h);
        MPI_Win_unlock(c->peer, h.win);
    } else if (c->is_origin) {
        MPI_Win_start(h.group, 0, h.win);
        burst(c, h);
        MPI_Win_complete(h.win);
    } else {
        MPI_Win_post(h.group, 0, h.win);
        MPI_Win_wait(h.win);
    }
}

void mix_loop_in_c(const struct mix_calls *calls, long iterations)
{
    size_t each = sizeof(MPI_Request) + sizeof(MPI_Status);
    struct handles handles = {
        MPI_Win_f2c(calls->win),          MPI_Type_f2c(calls->own_type),
        MPI_Type_f2c(calls->target_type), MPI_Op_f2c(calls->op),
        MPI_Group_f2c(calls->group),      memory_allocate(calls->burst * each)};
    for (long i = 0; i < iterations; i++)
        one_epoch(calls, handles);
    free(handles.requests);
}
