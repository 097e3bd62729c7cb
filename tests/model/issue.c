/* Turns one planned operation into MPI calls. Its datatypes live only for the call. */
#include "model.h"

#include <rdmax.h>
#include <time.h>
#include <unistd.h>

struct local {
    void *buffer;
    struct typed typed;
};

struct arguments {
    struct local source, result;
    struct typed target;
    int rank;
    MPI_Aint disp;
    MPI_Op op;
    MPI_Win win;
};

static bool must_be_predefined(const struct execution *x, const struct op *op)
{
    return op->call >= FETCH_AND_OP || (op->call >= ACCUMULATE && x->program->single_intrinsic);
}

static struct local local_side(const struct layout *layout, const struct buffer *b, bool absolute)
{
    unsigned char *zero = b->memory + b->zero;
    if (!absolute)
        return (struct local){zero, layout_commit(layout, 0)};
    MPI_Aint address;
    MPI_Get_address(zero, &address);
    return (struct local){MPI_BOTTOM, layout_commit(layout, address)};
}

/* What the displacement argument does not express goes into the type, whose own displacements may
 * so become negative or, in a dynamic window, absolute. */
static void target_side(const struct execution *x, const struct op *op, struct random *r,
                        struct arguments *a)
{
    const struct area *area = &x->round->areas[op->area];
    MPI_Aint unit = x->program->units[area->target], base = x->addresses[area->target];
    MPI_Aint zero = base + (MPI_Aint)(area->start + op->into_area) - op->target.low;
    a->rank = area->target;
    a->disp = zero < 0 ? 0 : zero / unit;
    if (!must_be_predefined(x, op) && op->count > 0 && chance(r, 15)) {
        MPI_Aint anywhere = base + (MPI_Aint)below(r, x->program->sizes[area->target]);
        a->disp = chance(r, 50) ? 0 : anywhere / unit;
    }
    a->target = layout_commit(&op->target, zero - a->disp * unit);
}

#define LOCAL(side) a->side.buffer, a->side.typed.count, a->side.typed.type
#define TARGET a->rank, a->disp, a->target.count, a->target.type

static void call_with_request(const struct arguments *a, struct op *op)
{
    if (op->call == PUT)
        MPI_Rput(LOCAL(source), TARGET, a->win, &op->pending);
    else if (op->call == GET)
        MPI_Rget(LOCAL(result), TARGET, a->win, &op->pending);
    else if (op->call == ACCUMULATE)
        MPI_Raccumulate(LOCAL(source), TARGET, a->op, a->win, &op->pending);
    else
        MPI_Rget_accumulate(LOCAL(source), LOCAL(result), TARGET, a->op, a->win, &op->pending);
}

static void call_notified(const struct arguments *a, struct op *op)
{
#define NOTIFY(plain, with_request, ...)                                                           \
    (op->request ? with_request(__VA_ARGS__, (int)op->area, a->win, &op->pending)                  \
                 : plain(__VA_ARGS__, (int)op->area, a->win))
    if (op->call == PUT)
        NOTIFY(MPIX_Put_notify, MPIX_Rput_notify, LOCAL(source), TARGET);
    else if (op->call == GET)
        NOTIFY(MPIX_Get_notify, MPIX_Rget_notify, LOCAL(result), TARGET);
    else if (op->call == ACCUMULATE)
        NOTIFY(MPIX_Accumulate_notify, MPIX_Raccumulate_notify, LOCAL(source), TARGET, a->op);
    else
        NOTIFY(MPIX_Get_accumulate_notify, MPIX_Rget_accumulate_notify, LOCAL(source),
               LOCAL(result), TARGET, a->op);
}

static void increment(const struct arguments *a, const struct op *op)
{
    const struct basic *basic = op->target.basic;
    MPI_Get(LOCAL(result), TARGET, a->win);
    MPI_Win_flush_local(a->rank, a->win);
    cells_reduce((struct cells){a->result.buffer, basic->extent},
                 (struct cells){a->source.buffer, basic->extent}, op->count, basic, SUM);
    MPI_Put(LOCAL(result), TARGET, a->win);
}

static void call(const struct arguments *a, const struct op *op)
{
    void *source = a->source.buffer, *result = a->result.buffer;
    switch (op->call) {
    case PUT:
        MPI_Put(LOCAL(source), TARGET, a->win);
        break;
    case GET:
        MPI_Get(LOCAL(result), TARGET, a->win);
        break;
    case ACCUMULATE:
        MPI_Accumulate(LOCAL(source), TARGET, a->op, a->win);
        break;
    case GET_ACCUMULATE:
        MPI_Get_accumulate(LOCAL(source), LOCAL(result), TARGET, a->op, a->win);
        break;
    case FETCH_AND_OP:
        MPI_Fetch_and_op(source, result, a->target.type, a->rank, a->disp, a->op, a->win);
        break;
    case COMPARE_AND_SWAP:
        MPI_Compare_and_swap(source, op->compare, result, a->target.type, a->rank, a->disp, a->win);
        break;
    case INCREMENT:
        increment(a, op);
    }
}

static void follow(const struct arguments *a, enum follow how)
{
    if (how == FLUSH_LOCAL)
        MPI_Win_flush_local(a->rank, a->win);
    else if (how == FLUSH_LOCAL_ALL)
        MPI_Win_flush_local_all(a->win);
    else if (how == FLUSH)
        MPI_Win_flush(a->rank, a->win);
    else if (how == FLUSH_ALL)
        MPI_Win_flush_all(a->win);
}

/* Half the time it keeps the core, so that the thread has to preempt it. */
static void compute_for(uint64_t microseconds)
{
    if (microseconds % 2)
        usleep((useconds_t)microseconds);
    for (clock_t end = clock() + (clock_t)microseconds; microseconds % 2 == 0 && clock() < end;)
        continue;
}

void issue_op(struct execution *x, struct op *op)
{
    struct random r = {op->style};
    unsigned absolute = must_be_predefined(x, op) || op->count == 0 ? 0 : 10;
    struct arguments a = {.op = reduction_op(op->reduction), .win = x->window->win};
    a.source.typed.type = MPI_DATATYPE_NULL; /* MPI_NO_OP ignores the origin arguments */
    if (op_sends(op))
        a.source = local_side(&op->source, &op->source_buffer, chance(&r, absolute));
    if (op_fetches(op))
        a.result = local_side(&op->result, &op->result_buffer, chance(&r, absolute));
    target_side(x, op, &r, &a);
    if (options.verbose)
        report_op(x, op);

    if (area_is_notified(x->round, op->area)) {
        call_notified(&a, op);
        window_expect(x->window, x->window->peers[a.rank].route, op->count > 0);
    } else if (op->request) {
        call_with_request(&a, op);
    } else {
        call(&a, op);
    }
    typed_free(&a.source.typed);
    typed_free(&a.result.typed);
    typed_free(&a.target);

    if (options.leave && chance(&r, 5))
        compute_for(below(&r, 300));
    follow(&a, op->follow);
    if (op->follow != NOTHING)
        issue_settle(x, op);
}

/* After a flush or the end of the epoch; for a request, at any time. */
void issue_settle(struct execution *x, struct op *op)
{
    if (op->settled)
        return;
    op->settled = true;
    for (int done = !op->request; !done;) {
        if (op->style >> 40 & 1) {
            MPI_Test(&op->pending, &done, MPI_STATUS_IGNORE);
        } else {
            MPI_Waitall(1, &op->pending, MPI_STATUSES_IGNORE);
            done = true;
        }
    }
    serial_check_op(x, op);
}
