/* Runs a program on a real window: its creation, its epochs, and the moments of comparison.
 *
 * Barriers appear only where MPI needs them, since one more would hide a synchronisation call that
 * returns too early. */
#include "model.h"

#include <pthread.h>
#include <rdmax.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

enum {
    GUARD = 128,
    GUARD_SEED = 7,
    LARGEST_REPEATED = 2048,
    REPEATS = 200
};

struct share {
    struct execution *execution;
    pthread_t thread;
    size_t index, of;
    bool contested; /* another thread flushes the window all the while */
};

static bool is_ours(const struct execution *x, const struct op *op)
{
    return op->origin == x->window->rank;
}

/* A flush that returns early shows only if it meets another thread's within nanoseconds, so a get,
 * which changes nothing, is made many times over, with each form of flush. */
static void repeat_get(struct execution *x, struct op *op)
{
    static const enum follow flushes[] = {FLUSH, FLUSH_LOCAL, FLUSH_ALL, FLUSH_LOCAL_ALL};
    struct buffer *result = &op->result_buffer;
    void *blank = memcpy(test_alloc(result->size + 1), result->memory, result->size);
    for (int i = 0; i <= REPEATS / options.thin; i++) {
        memcpy(result->memory, blank, result->size);
        op->follow = flushes[i % LENGTH(flushes)];
        op->settled = false;
        issue_op(x, op);
    }
    free(blank);
}

static void *issue_share(void *argument)
{
    const struct share *share = argument;
    struct execution *x = share->execution;
    for (struct op *op = x->round->ops; op < x->round->ops + x->round->op_count; op++) {
        if (!is_ours(x, op) || op->area % share->of != share->index)
            continue;
        if (share->contested && op->call == GET && op->result_buffer.size <= LARGEST_REPEATED &&
            !area_is_notified(x->round, op->area))
            repeat_get(x, op);
        else
            issue_op(x, op);
    }
    return NULL;
}

struct flusher {
    MPI_Win win;
    pthread_t thread;
    atomic_bool started, stop;
};

/* A flush with nothing of its own to complete still changes the books that other threads' flushes
 * rely on. */
static void *flush_until_stopped(void *argument)
{
    struct flusher *self = argument;
    for (unsigned turn = 0; !self->stop; turn++) {
        (turn % 64 ? MPI_Win_flush_local_all : MPI_Win_flush_all)(self->win);
        self->started = true;
    }
    return NULL;
}

/* An area stays with one thread, which keeps its operations in order. */
static void issue_all(struct execution *x, bool may_flush)
{
    size_t count = (size_t)options.sharers;
    struct flusher flusher = {.win = x->window->win};
    bool flushing = may_flush && count > 1;
    if (flushing)
        require(!pthread_create(&flusher.thread, NULL, flush_until_stopped, &flusher), "no thread");
    while (flushing && !flusher.started)
        sched_yield();

    struct share *shares = test_alloc(count * sizeof *shares);
    for (size_t i = 0; i < count; i++)
        shares[i] = (struct share){.execution = x, .index = i, .of = count, .contested = flushing};
    for (size_t i = 1; i < count; i++)
        require(!pthread_create(&shares[i].thread, NULL, issue_share, &shares[i]), "no thread");
    issue_share(&shares[0]);
    for (size_t i = 1; i < count; i++)
        pthread_join(shares[i].thread, NULL);
    free(shares);
    flusher.stop = true;
    if (flushing)
        pthread_join(flusher.thread, NULL);
}

static void settle(struct execution *x, struct op *first, const struct op *end)
{
    for (struct op *op = first; op < end; op++)
        if (is_ours(x, op))
            issue_settle(x, op);
}

static void settle_all(struct execution *x)
{
    settle(x, x->round->ops, x->round->ops + x->round->op_count);
}

static void run_fence(struct execution *x)
{
    const struct round *round = x->round;
    if (!round->starts_open)
        MPI_Win_fence(round->asserts ? MPI_MODE_NOPRECEDE : 0, x->window->win);
    issue_all(x, false);
    int last = round->ends_open ? 0 : MPI_MODE_NOSUCCEED;
    MPI_Win_fence(round->asserts ? MPI_MODE_NOSTORE | last : 0, x->window->win);
    settle_all(x);
    if (!round->ends_open)
        serial_check_window(x);
}

/* Whether the origin's epoch includes the target: it must if it has work there, and else may. */
static bool is_linked(const struct round *round, int origin, int target)
{
    for (const struct op *op = round->ops; op < round->ops + round->op_count; op++)
        if (op->origin == origin && round->areas[op->area].target == target)
            return true;
    return mix(round->seed + (uint64_t)origin, (uint64_t)target) % 4 == 0;
}

static MPI_Group linked_group(const struct execution *x, bool of_targets)
{
    const struct window *w = x->window;
    int *members = test_alloc((size_t)w->ranks * sizeof *members), count = 0;
    for (int i = 0; i < w->ranks; i++) {
        int rank = x->round->seed % 2 ? i : w->ranks - 1 - i;
        if (of_targets ? is_linked(x->round, w->rank, rank) : is_linked(x->round, rank, w->rank))
            members[count++] = rank;
    }
    MPI_Group all, group;
    MPI_Win_get_group(w->win, &all);
    MPI_Group_incl(all, count, members, &group);
    MPI_Group_free(&all);
    free(members);
    return group;
}

static void run_pscw(struct execution *x)
{
    MPI_Win win = x->window->win;
    int mode = x->round->asserts ? MPI_MODE_NOCHECK : 0;
    MPI_Group origins = linked_group(x, false), targets = linked_group(x, true);
    MPI_Win_post(origins, mode, win);
    MPI_Group_free(&origins);
    if (mode == MPI_MODE_NOCHECK)
        window_barrier(x->window);
    MPI_Win_start(targets, mode, win);
    MPI_Group_free(&targets);
    issue_all(x, false);
    MPI_Win_complete(win);
    settle_all(x);
    if (mix(x->round->seed, (uint64_t)x->window->rank) % 3)
        MPI_Win_wait(win);
    else
        for (int done = false; !done;)
            MPI_Win_test(win, &done);
    serial_check_window(x);
}

/* A lock lasts while the next operation has the same target and needs the same kind. */
static void issue_under_single_locks(struct execution *x)
{
    const struct round *round = x->round;
    MPI_Win win = x->window->win;
    for (struct op *first = round->ops, *end = first + round->op_count, *op; first < end;
         first = op) {
        const struct area *held = &round->areas[first->area];
        op = first + 1;
        if (!is_ours(x, first))
            continue;
        MPI_Win_lock(held->exclusive ? MPI_LOCK_EXCLUSIVE : MPI_LOCK_SHARED, held->target, 0, win);
        for (op = first; op < end; op++) {
            const struct area *area = &round->areas[op->area];
            if (!is_ours(x, op))
                continue;
            if (area->target != held->target || area->exclusive != held->exclusive)
                break;
            issue_op(x, op);
        }
        MPI_Win_unlock(held->target, win);
        settle(x, first, op);
    }
}

static void issue_under_many_locks(struct execution *x)
{
    const struct window *w = x->window;
    for (int target = 0; target < w->ranks; target++)
        if (is_linked(x->round, w->rank, target))
            MPI_Win_lock(MPI_LOCK_SHARED, target, x->round->asserts ? MPI_MODE_NOCHECK : 0, w->win);
    issue_all(x, is_linked(x->round, w->rank, w->next));
    for (int target = 0; target < w->ranks; target++)
        if (is_linked(x->round, w->rank, target))
            MPI_Win_unlock(target, w->win);
    settle_all(x);
}

static void issue_under_lock_all(struct execution *x)
{
    const struct round *round = x->round;
    if (!round->starts_open)
        MPI_Win_lock_all(round->asserts ? MPI_MODE_NOCHECK : 0, x->window->win);
    issue_all(x, true);
    if (round->ends_open)
        MPI_Win_flush_all(x->window->win);
    else
        MPI_Win_unlock_all(x->window->win);
    settle_all(x);
}

/* One rank in two stays outside MPI until all the others have ended their epochs. */
static void leave_until_all_finish(struct execution *x)
{
    long goal = ++x->passive_rounds * x->window->ranks;
    ++*x->finished;
    if (mix(x->round->seed, ~(uint64_t)x->window->rank) % 2 &&
        !flag_await_outside_mpi(x->finished, goal))
        fail("the other ranks wait for this one to call MPI");
}

static void run_passive(struct execution *x)
{
    const struct window *w = x->window;
    if (x->round->starts_open)
        MPI_Win_sync(w->win);
    window_barrier(w);
    if (x->round->epoch == LOCK_EACH)
        issue_under_single_locks(x);
    else if (x->round->epoch == LOCK_MANY)
        issue_under_many_locks(x);
    else
        issue_under_lock_all(x);
    await_notified_areas(x);
    if (options.leave)
        leave_until_all_finish(x);
    window_barrier(w);
    if (x->round->ends_open) {
        MPI_Win_sync(w->win);
        serial_check_window(x);
        return;
    }
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, w->rank, 0, w->win);
    serial_check_window(x);
    MPI_Win_unlock(w->rank, w->win);
}

static void run_round(struct execution *x)
{
    report_round(x);
    if (x->program->flavour == FLAVOUR_DYNAMIC)
        regions_cover(x);
    serial_prepare(x);
    if (x->round->epoch == FENCE)
        run_fence(x);
    else if (x->round->epoch == PSCW)
        run_pscw(x);
    else
        run_passive(x);
    serial_finish(x);
}

/* Only hints that the program keeps. */
static MPI_Info draw_hints(const struct program *p)
{
    bool same_size = true, same_unit = true;
    for (int rank = 1; rank < p->ranks; rank++) {
        same_size &= p->sizes[rank] == p->sizes[0];
        same_unit &= p->units[rank] == p->units[0];
    }
    struct random r = {mix(p->seed, 1)};
    MPI_Info info;
    MPI_Info_create(&info);
    if (p->single_intrinsic)
        MPI_Info_set(info, "acc_single_intrinsic", "true");
    if (p->no_locks)
        MPI_Info_set(info, "no_locks", "true");
    if (same_size && chance(&r, 70))
        MPI_Info_set(info, "same_size", "true");
    if (same_unit && chance(&r, 70))
        MPI_Info_set(info, "same_disp_unit", "true");
    if (p->flavour == FLAVOUR_SHARED && chance(&r, 50))
        MPI_Info_set(info, "alloc_shared_noncontig", "true");
    return info;
}

static void make_window(struct execution *x, MPI_Comm comm, int rank, unsigned char *memory)
{
    const struct program *p = x->program;
    bool dynamic = p->flavour == FLAVOUR_DYNAMIC;
    struct window_spec spec = {.flavour = p->flavour,
                               .size = dynamic ? 0 : p->sizes[rank],
                               .unit = p->units[rank],
                               .comm = comm,
                               .info = draw_hints(p),
                               .memory = memory,
                               .untouched = true,
                               .threaded = options.sharers > 1};
    x->window = window_make_with(spec);
    MPI_Info_free(&spec.info);
    report_window_errors(x->window->win);
    if (options.notify)
        MPIX_Win_set_num_notify(x->window->win, MPI_INFO_NULL, COUNTERS);
    x->memory = x->window->base;
    x->addresses = test_alloc((size_t)p->ranks * sizeof *x->addresses);
    if (!dynamic)
        return;
    MPI_Get_address(memory, &x->addresses[rank]);
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_AINT, x->addresses, 1, MPI_AINT, comm);
}

static void make_model(struct execution *x)
{
    const struct program *p = x->program;
    x->model = test_alloc((size_t)p->ranks * sizeof *x->model);
    for (int rank = 0; rank < p->ranks; rank++) {
        struct random r = {mix(p->seed, 2 + (uint64_t)rank)};
        x->model[rank] = test_alloc(p->sizes[rank]);
        draw_bytes(&r, x->model[rank], p->sizes[rank]);
    }
    if (p->sizes[x->window->rank] > 0)
        memcpy(x->memory, x->model[x->window->rank], p->sizes[x->window->rank]);
}

static void finish(struct execution *x)
{
    uint64_t raced = x->raced_here;
    MPI_Allreduce(MPI_IN_PLACE, &raced, 1, MPI_UINT64_T, MPI_SUM, x->window->comm);
    if (raced != x->raced_in_model)
        fail("identical racing calls fetched values that no serial order gives");
    serial_check_window(x); /* nothing may have landed late */
    regions_clear(x);
    window_free(x->window);
    for (int rank = 0; rank < x->program->ranks; rank++)
        free(x->model[rank]);
    free(x->model);
    free(x->addresses);
}

void execute(struct program *p, MPI_Comm comm)
{
    int rank;
    MPI_Comm_rank(comm, &rank);
    struct random r = {mix(p->seed, ~(uint64_t)rank)};
    size_t before = GUARD + (chance(&r, 70) ? 0 : below(&r, 64));
    bool own_memory = p->flavour == FLAVOUR_CREATE || p->flavour == FLAVOUR_DYNAMIC;
    size_t after = before + (own_memory ? p->sizes[rank] : 0);
    unsigned char *arena = test_alloc(after + GUARD);
    fill_pattern(arena, before, GUARD_SEED);
    fill_pattern(arena + after, GUARD, GUARD_SEED);

    struct execution x = {.program = p};
    x.finished = options.leave ? flags_make(comm) : NULL;
    make_window(&x, comm, rank, own_memory ? arena + before : NULL);
    make_model(&x);
    for (int i = 0; i < p->round_count; i++) {
        x.round = &p->rounds[i];
        run_round(&x);
    }
    finish(&x);
    if (x.finished)
        flags_free(x.finished);
    if (own_memory) {
        check_pattern(arena, before, GUARD_SEED);
        check_pattern(arena + after, GUARD, GUARD_SEED);
    }
    free(arena);
}
