/* A wrong range, rank, operation, type or region gives its error class on every route alike. */
#include "refusal.h"

static MPI_Datatype two_words(MPI_Aint first, MPI_Aint second, MPI_Datatype second_type)
{
    const int lengths[] = {1, 1};
    const MPI_Aint starts[] = {first, second};
    const MPI_Datatype members[] = {MPI_INT64_T, second_type};
    MPI_Datatype type;
    MPI_Type_create_struct(2, lengths, starts, members, &type);
    MPI_Type_commit(&type);
    return type;
}

static void try_on_every_target(enum flavour flavour, int unit,
                                void (*attempt)(const struct window *w, struct access a))
{
    struct window *w = guarded_make(flavour, unit);
    MPI_Win_lock_all(0, w->win);
    for (int target = 0; target < w->ranks; target++)
        attempt(w, access_to(w, target));
    MPI_Win_unlock_all(w->win);
    guarded_free(w);
}

static void attempt_ranges(const struct window *w, struct access a)
{
    const MPI_Aint start = a.disp, unit = w->spec.unit;
    /* With a unit of 4, the last two overflow to a byte offset of 0 and of -4. */
    const MPI_Aint disps[] = {start + (GUARDED_BYTES - 4) / unit, start + GUARDED_BYTES / unit,
                              start + ((MPI_Aint)1 << 32), start + ((MPI_Aint)1 << 62), INT64_MAX};
    for (int i = 0; i < LENGTH(disps); i++) {
        a.disp = disps[i];
        check_calls_refused(w, EVERY_CALL, a, MPI_ERR_RMA_RANGE);
    }
    a.disp = start - 1;
    check_calls_refused(w, EVERY_CALL, a,
                        w->flavour == FLAVOUR_DYNAMIC ? MPI_ERR_RMA_RANGE : MPI_ERR_DISP);

    a.disp = start;
    a.origin.count = a.remote.count = a.result.count = GUARDED_BYTES / 8 + 1;
    check_calls_refused(w, WITH_COUNTS, a, MPI_ERR_RMA_RANGE);

    const MPI_Aint strays[] = {-8, GUARDED_BYTES - 7, (MPI_Aint)1 << 40};
    a.origin.count = a.result.count = 2;
    for (int i = 0; i < LENGTH(strays); i++) {
        a.remote = (struct described){1, two_words(0, strays[i], MPI_INT64_T)};
        check_calls_refused(w, WITH_COUNTS, a, MPI_ERR_RMA_RANGE);
        MPI_Type_free(&a.remote.type);
    }
}

static void outside_the_window(enum flavour flavour)
{
    try_on_every_target(flavour, 4, attempt_ranges);
}

/* Words are added to an open batch by a shortcut, which has its own check. */
static void attempt_amid_a_batch(const struct window *w, struct access a)
{
    const MPI_Aint start = a.disp, unit = w->spec.unit;
    const MPI_Aint disps[] = {start + (GUARDED_BYTES - 4) / unit, start + ((MPI_Aint)1 << 62),
                              INT64_MAX};
    int64_t got[16];
    for (int i = 0; i < LENGTH(disps); i++) {
        for (int call = 0; call < CALLS; call++) {
            for (int j = 0; j < LENGTH(got); j++)
                MPI_Get(&got[j], 1, MPI_INT64_T, a.target, start + j * 8L / unit, 1, MPI_INT64_T,
                        w->win);
            a.disp = disps[i];
            check_calls_refused(w, 1U << call, a, MPI_ERR_RMA_RANGE);
            MPI_Win_flush(a.target, w->win);
            check_bytes(got, w->base, sizeof got);
        }
    }
}

static void outside_the_window_amid_a_batch(enum flavour flavour)
{
    try_on_every_target(flavour, 4, attempt_amid_a_batch);
}

/* So has the shortcut for one vector. The first block of each type lies inside. */
static void attempt_vectors(const struct window *w, struct access a)
{
    const MPI_Aint strides[] = {(GUARDED_BYTES - 8) / 3 + 1, -8, (MPI_Aint)1 << 40};
    a.origin.count = a.result.count = 4;
    for (int i = 0; i < LENGTH(strides); i++) {
        struct access bad = a;
        bad.disp += strides[i] < 0 ? 16 : 0;
        MPI_Type_create_hvector(4, 1, strides[i], MPI_INT64_T, &bad.remote.type);
        MPI_Type_commit(&bad.remote.type);
        check_calls_refused(w, WITH_COUNTS, bad, MPI_ERR_RMA_RANGE);
        bad.op = MPI_NO_OP;
        check_calls_refused(w, GET_ACCUMULATES, bad, MPI_ERR_RMA_RANGE);
        MPI_Type_free(&bad.remote.type);
    }
}

static void a_vector_that_leaves_the_window(enum flavour flavour)
{
    try_on_every_target(flavour, 1, attempt_vectors);
}

static void attempt_truncation(const struct window *w, struct access a)
{
    a.origin.count = 2;
    check_calls_refused(w, PUTS | ACCUMULATES | GET_ACCUMULATES, a, MPI_ERR_TRUNCATE);
    a.remote.count = 2;
    check_calls_refused(w, GETS | GET_ACCUMULATES, a, MPI_ERR_TRUNCATE);
}

static void more_than_the_receiver_describes(enum flavour flavour)
{
    try_on_every_target(flavour, 1, attempt_truncation);
}

static void never_called(void *in, void *inout, int *count, MPI_Datatype *type)
{
    (void)in;
    (void)inout;
    (void)type;
    test_fail(__FILE__, __LINE__, "a user's operation was applied to %d elements", *count);
}

static void attempt_operations(const struct window *w, struct access a)
{
    MPI_Op own;
    MPI_Op_create(never_called, 1, &own);
    const struct {
        MPI_Op op;
        MPI_Datatype type;
    } pairs[] = {{own, MPI_INT},        {MPI_OP_NULL, MPI_INT},         {MPI_BAND, MPI_DOUBLE},
                 {MPI_LOR, MPI_FLOAT},  {MPI_MAXLOC, MPI_INT},          {MPI_SUM, MPI_DOUBLE_INT},
                 {MPI_SUM, MPI_C_BOOL}, {MPI_MIN, MPI_C_DOUBLE_COMPLEX}};
    for (int i = 0; i < LENGTH(pairs); i++) {
        a.op = pairs[i].op;
        a.origin.type = a.remote.type = a.result.type = pairs[i].type;
        check_calls_refused(w, WITH_OPS, a, MPI_ERR_OP);
    }
    MPI_Op_free(&own);
}

static void wrong_operation(enum flavour flavour)
{
    try_on_every_target(flavour, 1, attempt_operations);
}

static void attempt_types(const struct window *w, struct access right)
{
    MPI_Datatype derived = two_words(0, 8, MPI_INT64_T), mixed = two_words(0, 8, MPI_DOUBLE);
    struct access a = right;
    a.remote.type = derived;
    check_calls_refused(w, 1 << COMPARE_AND_SWAP, a, MPI_ERR_TYPE);
    a.remote.type = MPI_DOUBLE;
    check_calls_refused(w, 1 << COMPARE_AND_SWAP, a, MPI_ERR_TYPE);
    /* Where nothing is computed across the types, loose.c has the outcome. */
    a = right;
    a.origin.type = MPI_DOUBLE;
    check_types_refused(w, ACCUMULATES | GET_ACCUMULATES, a);
    a.origin.type = a.remote.type = a.result.type = mixed;
    check_types_refused(w, ACCUMULATES | GET_ACCUMULATES | 1 << FETCH_AND_OP, a);
    a = right;
    a.result.type = MPI_DATATYPE_NULL;
    check_calls_refused(w, GETS | GET_ACCUMULATES, a, MPI_ERR_TYPE);
    a = right;
    a.result.count = -1;
    check_calls_refused(w, GETS | GET_ACCUMULATES, a, MPI_ERR_COUNT);
    MPI_Type_free(&derived);
    MPI_Type_free(&mixed);
}

static void wrong_type(enum flavour flavour)
{
    try_on_every_target(flavour, 1, attempt_types);
}

static void wrong_rank(enum flavour flavour)
{
    struct window *w = guarded_make(flavour, 1);
    struct access a = access_to(w, 0);
    const int ranks[] = {w->ranks, -77, INT32_MAX};
    MPI_Win_lock_all(0, w->win);
    for (int i = 0; i < LENGTH(ranks); i++) {
        a.target = ranks[i];
        check_calls_refused(w, EVERY_CALL, a, MPI_ERR_RANK);
        check_refused(MPI_Win_flush(ranks[i], w->win), MPI_ERR_RANK);
        check_refused(MPI_Win_flush_local(ranks[i], w->win), MPI_ERR_RANK);
    }
    MPI_Win_unlock_all(w->win);
    check_refused(MPI_Win_lock(MPI_LOCK_SHARED, w->ranks, 0, w->win), MPI_ERR_RANK);
    guarded_free(w);
}

static void wrong_flavour(enum flavour flavour)
{
    struct window *w = guarded_make(flavour, 1);
    MPI_Aint size;
    void *base;
    int unit;
    if (flavour == FLAVOUR_DYNAMIC) {
        check_refused(MPI_Win_shared_query(w->win, 0, &size, &unit, &base), MPI_ERR_RMA_FLAVOR);
    } else {
        check_refused(MPI_Win_attach(w->win, &size, sizeof size), MPI_ERR_RMA_FLAVOR);
        check_refused(MPI_Win_detach(w->win, w->base), MPI_ERR_RMA_FLAVOR);
    }
    guarded_free(w);
}

static void wrong_attach_or_detach(enum flavour flavour)
{
    struct window *w = guarded_make(flavour, 1);
    char *base = w->base;
    check_refused(MPI_Win_attach(w->win, base, GUARDED_BYTES), MPI_ERR_RMA_ATTACH);
    check_refused(MPI_Win_attach(w->win, base + 8, 8), MPI_ERR_RMA_ATTACH);
    check_refused(MPI_Win_attach(w->win, base - 8, 9), MPI_ERR_RMA_ATTACH);
    check_refused(MPI_Win_attach(w->win, base + GUARDED_BYTES - 1, 8), MPI_ERR_RMA_ATTACH);
    check_refused(MPI_Win_attach(w->win, base - 8, GUARDED_BYTES + 16), MPI_ERR_RMA_ATTACH);
    check_refused(MPI_Win_detach(w->win, base + 8), MPI_ERR_BASE);
    check_refused(MPI_Win_detach(w->win, base - 8), MPI_ERR_BASE);
    MPI_Win_attach(w->win, base - 8, 8);
    MPI_Win_detach(w->win, base - 8);
    check_refused(MPI_Win_detach(w->win, base - 8), MPI_ERR_BASE);
    guarded_free(w);
}

static void over_a_gap_between_regions(enum flavour flavour)
{
    struct window *w = guarded_make(flavour, 1);
    struct access a = access_to(w, w->next);
    MPI_Win_attach(w->win, (char *)w->base + GUARDED_BYTES + 8, 8);
    window_barrier(w);
    a.disp += GUARDED_BYTES - 8;
    a.origin.count = a.remote.count = a.result.count = 3;
    MPI_Win_lock(MPI_LOCK_SHARED, w->next, 0, w->win);
    check_calls_refused(w, WITH_COUNTS, a, MPI_ERR_RMA_RANGE);
    MPI_Win_unlock(w->next, w->win);
    guarded_free(w);
}

/* The origin has used the region. On the message route only the target may know that it has gone,
 * so there the unlock may bring the refusal. */
static void into_a_detached_region(enum flavour flavour)
{
    struct window *w = guarded_make(flavour, 1);
    MPI_Aint disp = word_disp(w, w->next, 0);
    int64_t value = 1;
    MPI_Win_lock(MPI_LOCK_SHARED, w->next, 0, w->win);
    word_get(w, w->next, 0);
    window_barrier(w);
    MPI_Win_detach(w->win, w->base);
    window_barrier(w);
    int code = MPI_Put(&value, 1, MPI_INT64_T, w->next, disp, 1, MPI_INT64_T, w->win);
    int at_unlock = MPI_Win_unlock(w->next, w->win);
    bool may_wait = w->peers[w->next].route == ROUTE_MESSAGE && code == MPI_SUCCESS;
    check_refused(may_wait ? at_unlock : code, MPI_ERR_RMA_RANGE);
    window_barrier(w);
    MPI_Win_attach(w->win, w->base, GUARDED_BYTES);
    guarded_free(w);
}

int main(int argc, char **argv)
{
    const struct scenario scenarios[] = {
        SCENARIO(outside_the_window, ON_ALL),
        SCENARIO(outside_the_window_amid_a_batch, ON_ALL),
        SCENARIO(a_vector_that_leaves_the_window, ON_ALL),
        SCENARIO(more_than_the_receiver_describes, ON_ALL),
        SCENARIO(wrong_operation, ON_ALL),
        SCENARIO(wrong_type, ON_ALL),
        SCENARIO(wrong_rank, ON_ALL),
        SCENARIO(wrong_flavour, ON_ALL),
        SCENARIO(wrong_attach_or_detach, ON_DYNAMIC),
        SCENARIO(over_a_gap_between_regions, ON_DYNAMIC),
        SCENARIO(into_a_detached_region, ON_DYNAMIC),
    };
    test_start(&argc, &argv);
    return test_run(argc, argv, scenarios, LENGTH(scenarios));
}
