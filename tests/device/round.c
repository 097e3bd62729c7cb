#include "round.h"

#include "mpi/shapes.h"

#include <stdlib.h>
#include <string.h>

enum {
    MARGIN = 3 /* ints on each side of a buffer, which also keep it off any wide alignment */
};

enum role {
    ORIGIN,
    TARGET,
    RESULT,
    ROLE_COUNT
};

/* A shape, and the buffer that holds it. */
struct side {
    struct shape shape;
    size_t start, size; /* the ints before the shape's address, and the bytes in all */
};

struct access {
    int *origin, *result;
    MPI_Request request;
};

/* Slot s is for call s % calls, from the rank s / calls places before its owner. */
struct play {
    const struct window *w;
    struct round round;
    struct side sides[ROLE_COUNT];
    struct access *accesses;
    int slots, number;
};

static const char *const call_names[CALL_COUNT] = {"put",     "get",  "add",  "fetch and add",
                                                   "replace", "swap", "fetch"};

static int calls_in(struct round round)
{
    return round.calls ? round.calls : CALL_COUNT;
}

size_t round_room(struct round round, bool shaped)
{
    size_t ints = (size_t)round.elements * (shaped ? 2 * SHAPE_REACH : 1) + 2 * MARGIN;
    return ints * sizeof(int) * (size_t)(calls_in(round) * world_ranks);
}

static struct side side_make(int kind, int elements)
{
    struct shape shape = shape_make(kind, elements);
    int least = 0, most = 0;
    for (int i = 0; i < elements; i++) {
        least = shape.place[i] < least ? shape.place[i] : least;
        most = shape.place[i] > most ? shape.place[i] : most;
    }
    return (struct side){shape, MARGIN - least, (most - least + 1 + 2 * MARGIN) * sizeof(int)};
}

static enum call call_of(const struct play *p, int slot)
{
    return slot % p->round.calls;
}

static int target_of(const struct play *p, int slot)
{
    return (p->w->rank + slot / p->round.calls) % p->w->ranks;
}

static int origin_of(const struct play *p, int slot)
{
    return (p->w->rank + p->w->ranks - slot / p->round.calls) % p->w->ranks;
}

static char *own_slot(const struct play *p, int slot)
{
    return (char *)p->w->base + slot * p->sides[TARGET].size;
}

static bool sends(enum call call)
{
    return call != CALL_GET && call != CALL_FETCH;
}

static bool receives(enum call call)
{
    return call != CALL_PUT && call != CALL_ADD && call != CALL_REPLACE;
}

/* What a buffer holds before the epoch: values that any rank can work out, and add safely. */
static int *initial(const struct play *p, enum role role, int rank, int slot)
{
    size_t size = p->sides[role].size;
    int *values = test_alloc(size);
    uint32_t seed = ((p->number * ROLE_COUNT + role) * p->w->ranks + rank) * p->slots + slot;
    for (uint32_t i = 0; i < size / sizeof(int); i++)
        values[i] = (int)((seed * 0x85ebca6bU + i * 0x9e3779b1U) >> 2);
    return values;
}

static int *buffer_make(const struct play *p, enum role role, int slot, bool on_device)
{
    int *values = initial(p, role, p->w->rank, slot);
    int *buffer = memory_make(on_device, values, p->sides[role].size);
    free(values);
    return buffer;
}

static void prepare(struct play *p, int slot)
{
    struct access *a = &p->accesses[slot];
    int *values = initial(p, TARGET, p->w->rank, slot);
    memory_copy(own_slot(p, slot), values, p->sides[TARGET].size);
    free(values);
    if (sends(call_of(p, slot)))
        a->origin = buffer_make(p, ORIGIN, slot, p->round.on_device & ORIGIN_ON_DEVICE);
    if (receives(call_of(p, slot)))
        a->result = buffer_make(p, RESULT, slot, p->round.on_device & RESULT_ON_DEVICE);
}

static void issue(struct play *p, int slot)
{
    const struct side *o = &p->sides[ORIGIN], *t = &p->sides[TARGET], *r = &p->sides[RESULT];
    struct access *a = &p->accesses[slot];
    enum call call = call_of(p, slot);
    int target = target_of(p, slot);
    MPI_Aint disp = window_disp(p->w, target, slot * t->size + t->start * sizeof(int));
    MPI_Op op = call == CALL_FETCH                               ? MPI_NO_OP
                : call == CALL_ADD || call == CALL_FETCH_AND_ADD ? MPI_SUM
                                                                 : MPI_REPLACE;
    MPI_Win win = p->w->win;
    bool plain = p->round.epoch != EPOCH_REQUESTS;
#define FROM a->origin ? a->origin + o->start : NULL, o->shape.count, o->shape.type
#define INTO a->result + r->start, r->shape.count, r->shape.type
#define THERE target, disp, t->shape.count, t->shape.type
    if (call == CALL_PUT)
        plain ? MPI_Put(FROM, THERE, win) : MPI_Rput(FROM, THERE, win, &a->request);
    else if (call == CALL_GET)
        plain ? MPI_Get(INTO, THERE, win) : MPI_Rget(INTO, THERE, win, &a->request);
    else if (!receives(call))
        plain ? MPI_Accumulate(FROM, THERE, op, win)
              : MPI_Raccumulate(FROM, THERE, op, win, &a->request);
    else
        plain ? MPI_Get_accumulate(FROM, INTO, THERE, op, win)
              : MPI_Rget_accumulate(FROM, INTO, THERE, op, win, &a->request);
}

static void name_case(const struct play *p, int slot, int origin, int target)
{
    test_case(
        "%s of %d ints from rank %d to %d in epoch kind %d; origin %s on the %s, result %s on "
        "the %s, target %s on the device of %s",
        call_names[call_of(p, slot)], p->round.elements, origin, target, p->round.epoch,
        p->sides[ORIGIN].shape.name, p->round.on_device & ORIGIN_ON_DEVICE ? "device" : "host",
        p->sides[RESULT].shape.name, p->round.on_device & RESULT_ON_DEVICE ? "device" : "host",
        p->sides[TARGET].shape.name, placement_name());
}

/* The model: moves or adds each element of one side to its place in the other. */
static void model(const struct play *p, int *to, enum role to_role, const int *from,
                  enum role from_role, bool add)
{
    const struct side *t = &p->sides[to_role], *f = &p->sides[from_role];
    for (int i = 0; i < p->round.elements; i++) {
        int *element = to + t->start + t->shape.place[i];
        *element = (add ? *element : 0) + (from + f->start)[f->shape.place[i]];
    }
}

/* Freed device memory reads as zeros, so a late use of the origin buffer shows at the target. */
static void check_and_free_buffers(struct play *p, int slot)
{
    struct access *a = &p->accesses[slot];
    name_case(p, slot, p->w->rank, target_of(p, slot));
    if (a->origin) {
        int *want = initial(p, ORIGIN, p->w->rank, slot);
        check_memory(a->origin, want, p->sides[ORIGIN].size);
        memory_free(a->origin);
        free(want);
    }
    if (a->result) {
        int *want = initial(p, RESULT, p->w->rank, slot);
        int *there = initial(p, TARGET, target_of(p, slot), slot);
        model(p, want, RESULT, there, TARGET, false);
        check_memory(a->result, want, p->sides[RESULT].size);
        memory_free(a->result);
        free(there);
        free(want);
    }
    a->origin = a->result = NULL;
}

static void check_slot(const struct play *p, int slot)
{
    enum call call = call_of(p, slot);
    name_case(p, slot, origin_of(p, slot), p->w->rank);
    int *want = initial(p, TARGET, p->w->rank, slot);
    if (sends(call)) {
        int *sent = initial(p, ORIGIN, origin_of(p, slot), slot);
        model(p, want, TARGET, sent, ORIGIN, call == CALL_ADD || call == CALL_FETCH_AND_ADD);
        free(sent);
    }
    check_memory(own_slot(p, slot), want, p->sides[TARGET].size);
    free(want);
}

static void open_epoch(const struct window *w, enum epoch epoch)
{
    if (epoch == EPOCH_FENCE) {
        MPI_Win_fence(MPI_MODE_NOPRECEDE, w->win);
    } else if (epoch == EPOCH_PSCW) {
        MPI_Group everyone;
        MPI_Win_get_group(w->win, &everyone);
        MPI_Win_post(everyone, 0, w->win);
        MPI_Win_start(everyone, 0, w->win);
        MPI_Group_free(&everyone);
    } else {
        window_barrier(w);
        MPI_Win_lock_all(0, w->win);
    }
}

static void close_epoch(const struct window *w, enum epoch epoch)
{
    if (epoch == EPOCH_FENCE) {
        MPI_Win_fence(MPI_MODE_NOSUCCEED, w->win);
    } else if (epoch == EPOCH_PSCW) {
        MPI_Win_complete(w->win);
        MPI_Win_wait(w->win);
    } else {
        MPI_Win_unlock_all(w->win);
        window_barrier(w);
    }
}

static void complete_locally(struct play *p)
{
    for (int slot = 0; slot < p->slots; slot++) {
        if (p->round.epoch == EPOCH_REQUESTS)
            MPI_Wait(&p->accesses[slot].request, MPI_STATUS_IGNORE);
        else
            MPI_Win_flush_local(target_of(p, slot), p->w->win);
        check_and_free_buffers(p, slot);
    }
}

void round_run(const struct window *w, struct round round)
{
    static int rounds;
    round.calls = calls_in(round);
    struct play p = {w, round, .slots = round.calls * w->ranks, .number = rounds++};
    p.sides[ORIGIN] = side_make(round.origin_shape, round.elements);
    p.sides[TARGET] = side_make(round.target_shape, round.elements);
    p.sides[RESULT] = side_make(round.result_shape, round.elements);
    p.accesses = test_alloc(p.slots * sizeof *p.accesses);
    require(p.slots * p.sides[TARGET].size <= w->size, "the window is too small for the round");

    for (int slot = 0; slot < p.slots; slot++)
        prepare(&p, slot);
    open_epoch(w, round.epoch);
    for (int slot = 0; slot < p.slots; slot++)
        issue(&p, slot);
    /* A type may be freed while its operations are pending. */
    for (enum role role = 0; role < ROLE_COUNT; role++)
        shape_free_type(&p.sides[role].shape);
    if (round.epoch == EPOCH_FLUSH_LOCAL || round.epoch == EPOCH_REQUESTS)
        complete_locally(&p);
    close_epoch(w, round.epoch);
    for (int slot = 0; slot < p.slots; slot++) {
        check_and_free_buffers(&p, slot);
        check_slot(&p, slot);
    }

    for (enum role role = 0; role < ROLE_COUNT; role++)
        shape_free(&p.sides[role].shape);
    free(p.accesses);
}
