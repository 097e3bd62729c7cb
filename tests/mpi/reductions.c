/* Every predefined operation on every predefined type that allows it, against the serial model.
 * One epoch tries all of a type's operations and calls, each in a slot of its own. */
#include "arithmetic.h"
#include "support/scenario.h"

#include <stdlib.h>
#include <string.h>

enum form {
    ACCUMULATE,
    GET_ACCUMULATE,
    STRIDED, /* a get-accumulate into every second element */
    FETCH_AND_OP,
    SWAP_IF_EQUAL,
    SWAP_IF_UNEQUAL,
    FORMS
};

static const char *const form_names[FORMS] = {
    "accumulate",   "get-accumulate", "strided get-accumulate",
    "fetch-and-op", "matching swap",  "failing swap"};

enum {
    ELEMENTS = 67, /* whole vectors of any width, and a tail */
    STRIDED_ELEMENTS = 5,
    SLOT_BYTES = (ELEMENTS + 1) * 32,
    MAX_SLOTS = 14 * FORMS,
    GAP = 0x5a
};

struct slot {
    const struct basic_type *type;
    const struct operation *operation;
    enum form form;
    int count, stride;
    size_t index, shift;
    _Alignas(32) char operand[SLOT_BYTES];
    char compare[SLOT_BYTES], result[SLOT_BYTES], want_result[SLOT_BYTES], want_target[SLOT_BYTES];
};

static bool applies(const struct basic_type *type, const struct operation *operation,
                    enum form form)
{
    if (form >= SWAP_IF_EQUAL)
        return operation->op == MPI_REPLACE && (type->group & (ANY_INTEGER | LOGICAL | BYTE));
    return (operation->groups & type->group) && !(form == ACCUMULATE && operation->op == MPI_NO_OP);
}

static char *element(const struct slot *s, char *memory, int i)
{
    return memory + s->shift + (size_t)i * s->type->extent;
}

static char *own_memory(const struct window *w, const struct slot *s)
{
    return (char *)w->base + s->index * SLOT_BYTES;
}

/* Every rank draws the same values, so the model predicts both ends of a ring. */
static void prepare(const struct window *w, struct slot *s, uint64_t seed)
{
    s->stride = s->form == STRIDED ? 2 : 1;
    s->count = s->form == STRIDED ? STRIDED_ELEMENTS : ELEMENTS;
    s->count = s->form >= FETCH_AND_OP ? 1 : s->count;
    memset(s->operand, ~GAP, SLOT_BYTES);
    memset(s->want_target, GAP, SLOT_BYTES);
    memset(s->result, GAP + 1, SLOT_BYTES);
    memset(s->want_result, GAP + 1, SLOT_BYTES);
    for (int i = 0; i < s->count; i++) {
        element_draw(s->type, element(s, s->operand, i), seed++);
        element_draw(s->type, element(s, s->want_target, i * s->stride), seed++);
    }
    memcpy(own_memory(w, s), s->want_target, SLOT_BYTES);
    memcpy(s->compare, s->want_target, SLOT_BYTES);
    if (s->form == SWAP_IF_UNEQUAL)
        element(s, s->compare, 0)[s->type->group == LOGICAL ? 0 : s->type->extent - 1] ^= 1;
}

static void model(struct slot *s)
{
    MPI_Op op = s->form == SWAP_IF_UNEQUAL ? MPI_NO_OP : s->operation->op;
    for (int i = 0; i < s->count; i++) {
        char *target = element(s, s->want_target, i * s->stride);
        if (s->form != ACCUMULATE)
            element_copy(s->type, element(s, s->want_result, i), target);
        element_reduce(s->type, op, target, element(s, s->operand, i));
    }
}

static int issue(const struct window *w, struct slot *s, MPI_Datatype strided)
{
    MPI_Aint disp = window_disp(w, w->next, s->index * SLOT_BYTES + s->shift);
    MPI_Datatype type = s->type->type;
    MPI_Op op = s->operation->op;
    char *operand = element(s, s->operand, 0), *result = element(s, s->result, 0);
    int n = s->count;
    switch (s->form) {
    case ACCUMULATE:
        return MPI_Accumulate(operand, n, type, w->next, disp, n, type, op, w->win);
    case GET_ACCUMULATE:
        return MPI_Get_accumulate(operand, n, type, result, n, type, w->next, disp, n, type, op,
                                  w->win);
    case STRIDED:
        return MPI_Get_accumulate(operand, n, type, result, n, type, w->next, disp, 1, strided, op,
                                  w->win);
    case FETCH_AND_OP:
        return MPI_Fetch_and_op(operand, result, type, w->next, disp, op, w->win);
    default:
        return MPI_Compare_and_swap(operand, element(s, s->compare, 0), result, type, w->next, disp,
                                    w->win);
    }
}

static void name(const struct slot *s)
{
    test_case("%s with %s on %s at offset %zu", form_names[s->form], s->operation->name,
              s->type->name, s->shift);
}

static void verify(const struct window *w, struct slot *s)
{
    char *target = own_memory(w, s);
    for (int i = 0; i < s->count; i++) {
        element_normalise(s->type, element(s, target, i * s->stride));
        element_normalise(s->type, element(s, s->want_target, i * s->stride));
        element_normalise(s->type, element(s, s->result, i));
        element_normalise(s->type, element(s, s->want_result, i));
    }
    check_bytes(target, s->want_target, SLOT_BYTES);
    check_bytes(s->result, s->want_result, SLOT_BYTES);
}

static size_t plan(const struct window *w, struct slot *slots, const struct basic_type *type,
                   size_t shift)
{
    static uint64_t seed;
    size_t used = 0;
    for (int i = 0; i < operation_count; i++) {
        for (enum form form = 0; form < FORMS; form++) {
            if (!applies(type, &operations[i], form))
                continue;
            struct slot *s = &slots[used];
            s->type = type;
            s->operation = &operations[i];
            s->form = form;
            s->index = used++;
            s->shift = shift;
            prepare(w, s, seed += 1000);
        }
    }
    return used;
}

static void try_type(const struct window *w, const struct basic_type *type, size_t shift)
{
    static struct slot slots[MAX_SLOTS];
    size_t used = plan(w, slots, type, shift);
    MPI_Datatype strided;
    MPI_Type_vector(STRIDED_ELEMENTS, 1, 2, type->type, &strided);
    MPI_Type_commit(&strided);
    window_barrier(w);
    MPI_Win_lock(MPI_LOCK_SHARED, w->next, 0, w->win);
    for (struct slot *s = slots; s < slots + used; s++) {
        name(s);
        if (check_class(issue(w, s, strided), MPI_SUCCESS))
            model(s);
    }
    check_class(MPI_Win_unlock(w->next, w->win), MPI_SUCCESS);
    window_barrier(w);
    for (struct slot *s = slots; s < slots + used; s++) {
        name(s);
        verify(w, s);
    }
    MPI_Type_free(&strided);
}

/* A thinned run takes one type in so many, and other ones for each flavour. */
static void try_types(enum flavour flavour, bool aligned)
{
    struct window *w = window_make(flavour, (size_t)MAX_SLOTS * SLOT_BYTES);
    int step = basic_type_count / (int)test_rounds(basic_type_count);
    MPI_Win_set_errhandler(w->win, MPI_ERRORS_RETURN);
    for (int i = ((int)flavour * 17 + aligned * 7) % step; i < basic_type_count; i += step)
        try_type(w, &basic_types[i], aligned ? 0 : 1 + (size_t)(i + (int)flavour) % 7);
    window_free(w);
}

static void aligned(enum flavour flavour)
{
    try_types(flavour, true);
}

static void unaligned(enum flavour flavour)
{
    try_types(flavour, false);
}

/* The expected values are written out, so this also holds if the model is wrong. */
static void narrow_sums_wrap(enum flavour flavour)
{
    struct sums {
        uint16_t u16[ELEMENTS];
        int16_t i16[ELEMENTS];
        uint8_t u8[ELEMENTS];
        int8_t i8[ELEMENTS];
    } add, *own;
    struct window *w = window_make(flavour, sizeof add);
    own = w->base;
    for (int i = 0; i < ELEMENTS; i++) {
        own->u16[i] = 60000;
        add.u16[i] = 10000;
        own->i16[i] = add.i16[i] = 30000;
        own->u8[i] = 200;
        add.u8[i] = 100;
        own->i8[i] = add.i8[i] = -100;
    }
    const MPI_Datatype types[] = {MPI_UINT16_T, MPI_INT16_T, MPI_UINT8_T, MPI_INT8_T};
    const char *arrays[] = {(char *)add.u16, (char *)add.i16, (char *)add.u8, (char *)add.i8};
    MPI_Win_fence(0, w->win);
    for (int i = 0; i < LENGTH(types); i++)
        MPI_Accumulate(arrays[i], ELEMENTS, types[i], w->next,
                       window_disp(w, w->next, (size_t)(arrays[i] - (char *)&add)), ELEMENTS,
                       types[i], MPI_SUM, w->win);
    MPI_Win_fence(0, w->win);
    for (int i = 0; i < ELEMENTS; i++) {
        check_equal(own->u16[i], 4464);
        check_equal(own->i16[i], -5536);
        check_equal(own->u8[i], 44);
        check_equal(own->i8[i], 56);
    }
    window_free(w);
}

/* Enough pairs to be cut into several messages, from every rank at once. */
static void contest_pairs(const struct window *w, const struct basic_type *type, MPI_Op op, int n)
{
    size_t bytes = (size_t)n * type->extent;
    char *own = w->base, *mine = test_alloc(bytes), *want = test_alloc(bytes), other[32];
    test_case("%s on %d of %s", op == MPI_MINLOC ? "MPI_MINLOC" : "MPI_MAXLOC", n, type->name);
    memset(want, GAP, bytes);
    for (size_t at = 0; at < bytes; at += type->extent) {
        element_draw(type, want + at, at);
        element_draw(type, mine + at, at + bytes * (size_t)(w->rank + 1));
    }
    memcpy(own, want, bytes);
    MPI_Win_fence(0, w->win);
    MPI_Accumulate(mine, n, type->type, 0, window_disp(w, 0, 0), n, type->type, op, w->win);
    MPI_Win_fence(0, w->win);
    for (size_t at = 0; at < bytes && w->rank == 0; at += type->extent) {
        for (int rank = 0; rank < w->ranks; rank++) {
            element_draw(type, other, at + bytes * (size_t)(rank + 1));
            element_reduce(type, op, want + at, other);
        }
        element_normalise(type, want + at);
        element_normalise(type, own + at);
    }
    check_bytes(own, want, bytes);
    free(mine);
    free(want);
}

static void pairs_from_every_rank(enum flavour flavour)
{
    int n = (int)test_rounds(6000) + 1;
    struct window *w = window_make(flavour, (size_t)n * 32);
    for (int i = 0; i < basic_type_count; i++)
        if (basic_types[i].group == PAIR)
            contest_pairs(w, &basic_types[i], (i + (int)flavour) % 2 ? MPI_MINLOC : MPI_MAXLOC, n);
    window_free(w);
}

int main(int argc, char **argv)
{
    const struct scenario scenarios[] = {
        SCENARIO(aligned, ON_ALL),
        SCENARIO(unaligned, ON_ALL),
        SCENARIO(narrow_sums_wrap, ON_ALL),
        SCENARIO(pairs_from_every_rank, ON_ALL),
    };
    test_start(&argc, &argv);
    return test_run(argc, argv, scenarios, LENGTH(scenarios));
}
