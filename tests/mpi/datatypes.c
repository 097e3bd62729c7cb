/* Derived types on the origin, target and result side of every call: exact values, gaps untouched.
 * Every type is freed straight after the call that uses it. */
#include "shapes.h"
#include "support/scenario.h"

#include <stdlib.h>

enum call {
    PUT,
    GET,
    ADD,
    GET_AND_ADD,
    GET_AND_REPLACE,
    GET_ATOMICALLY,
    CALLS
};

static const char *const call_names[CALLS] = {
    "put", "get", "accumulate", "get-accumulate", "get-and-replace", "get with no op"};

/* One side of a call: its memory, and what the serial model says that this will hold. */
struct side {
    struct shape shape;
    int *memory, *model;
    size_t middle, bytes;
};

static size_t bytes_for(int elements)
{
    return (size_t)elements * 2 * SHAPE_REACH * sizeof(int);
}

static struct side side_make(int kind, int elements, int salt, int *memory)
{
    struct side side = {.shape = shape_make(kind % SHAPE_KINDS, elements),
                        .middle = (size_t)elements * SHAPE_REACH,
                        .bytes = bytes_for(elements)};
    side.memory = memory;
    side.model = test_alloc(side.bytes);
    for (size_t i = 0; i < 2 * side.middle; i++)
        side.memory[i] = side.model[i] = (int)i * 7 + salt;
    return side;
}

static int *modelled(const struct side *side, int element)
{
    return side->model + side->middle + side->shape.place[element];
}

/* All ranks start from the same contents, so one model predicts both ends of a ring. */
static void model(enum call call, int elements, const struct side *origin,
                  const struct side *target, const struct side *result)
{
    for (int i = 0; i < elements; i++) {
        if (call != PUT && call != ADD)
            *modelled(result, i) = *modelled(target, i);
        if (call == PUT || call == GET_AND_REPLACE)
            *modelled(target, i) = *modelled(origin, i);
        if (call == ADD || call == GET_AND_ADD)
            *modelled(target, i) += *modelled(origin, i);
    }
}

static void issue(const struct window *w, enum call call, const struct side *origin,
                  const struct side *target, const struct side *result)
{
    const struct shape *o = &origin->shape, *t = &target->shape, *r = &result->shape;
    int *from = origin->memory + origin->middle, *into = result->memory + result->middle;
    MPI_Aint disp = window_disp(w, w->next, target->middle * sizeof(int));
    MPI_Op op = call == GET_AND_REPLACE ? MPI_REPLACE : MPI_SUM;
    if (call == PUT)
        MPI_Put(from, o->count, o->type, w->next, disp, t->count, t->type, w->win);
    else if (call == GET)
        MPI_Get(into, r->count, r->type, w->next, disp, t->count, t->type, w->win);
    else if (call == ADD)
        MPI_Accumulate(from, o->count, o->type, w->next, disp, t->count, t->type, op, w->win);
    else if (call == GET_ATOMICALLY)
        MPI_Get_accumulate(NULL, 0, MPI_DATATYPE_NULL, into, r->count, r->type, w->next, disp,
                           t->count, t->type, MPI_NO_OP, w->win);
    else
        MPI_Get_accumulate(from, o->count, o->type, into, r->count, r->type, w->next, disp,
                           t->count, t->type, op, w->win);
}

static void open_epoch(const struct window *w, bool passive)
{
    if (passive) {
        window_barrier(w);
        MPI_Win_lock(MPI_LOCK_SHARED, w->next, 0, w->win);
    } else {
        MPI_Win_fence(MPI_MODE_NOPRECEDE, w->win);
    }
}

static void close_epoch(const struct window *w, bool passive)
{
    if (passive) {
        MPI_Win_unlock(w->next, w->win);
        window_barrier(w);
    } else {
        MPI_Win_fence(MPI_MODE_NOSUCCEED, w->win);
    }
}

static void try_call(const struct window *w, enum call call, int elements, int local, int remote)
{
    size_t bytes = bytes_for(elements);
    bool passive = (local + remote + (int)call) % 2;
    struct side origin = side_make(local, elements, 1, test_alloc(bytes));
    struct side target = side_make(remote, elements, 20000003, w->base);
    struct side result = side_make(local + remote + 1, elements, -9000002, test_alloc(bytes));
    struct side *sides[] = {&origin, &target, &result};
    test_case("%s of %d ints under %s: origin %s, target %s, result %s", call_names[call], elements,
              passive ? "a lock" : "a fence", origin.shape.name, target.shape.name,
              result.shape.name);

    open_epoch(w, passive);
    issue(w, call, &origin, &target, &result);
    for (int i = 0; i < LENGTH(sides); i++)
        shape_free_type(&sides[i]->shape);
    close_epoch(w, passive);

    model(call, elements, &origin, &target, &result);
    check_bytes(origin.memory, origin.model, bytes);
    check_bytes(target.memory, target.model, bytes);
    check_bytes(result.memory, result.model, bytes);
    for (int i = 0; i < LENGTH(sides); i++) {
        shape_free(&sides[i]->shape);
        free(sides[i]->model);
    }
    free(origin.memory);
    free(result.memory);
}

/* Tries one in so many combinations, and other ones for each flavour. */
static void sweep(enum flavour flavour, int elements, long one_in)
{
    struct window *w = window_make_with(
        (struct window_spec){.flavour = flavour, .size = bytes_for(elements), .unit = sizeof(int)});
    long turn = flavour;
    for (int local = 0; local < SHAPE_KINDS; local++)
        for (int remote = 0; remote < SHAPE_KINDS; remote++)
            for (enum call call = 0; call < CALLS; call++)
                if (turn++ % one_in == 0)
                    try_call(w, call, elements, local, remote);
    window_free(w);
}

static void few_elements(enum flavour flavour)
{
    sweep(flavour, SHAPE_MULTIPLE, test_rounds(2) == 2 ? 1 : 23);
}

static void many_elements(enum flavour flavour)
{
    sweep(flavour, (int)test_rounds(150) * SHAPE_MULTIPLE, test_rounds(2) == 2 ? 11 : 97);
    sweep(flavour, (int)test_rounds(5000) * SHAPE_MULTIPLE, 97);
}

static void every_large_combination(enum flavour flavour)
{
    sweep(flavour, 100000, 1);
}

int main(int argc, char **argv)
{
    const struct scenario scenarios[] = {
        SCENARIO(few_elements, ON_ALL),
        SCENARIO(many_elements, ON_ALL),
        SCENARIO(every_large_combination, ON_ALL | IF_NAMED),
    };
    test_start(&argc, &argv);
    return test_run(argc, argv, scenarios, LENGTH(scenarios));
}
