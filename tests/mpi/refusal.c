#include "refusal.h"

#include <stdio.h>

static const char *const call_names[CALLS] = {"MPI_Put",          "MPI_Get",
                                              "MPI_Accumulate",   "MPI_Get_accumulate",
                                              "MPI_Rput",         "MPI_Rget",
                                              "MPI_Raccumulate",  "MPI_Rget_accumulate",
                                              "MPI_Fetch_and_op", "MPI_Compare_and_swap"};

static _Alignas(16) char before_and_after[3][GUARDED_BYTES];
static _Alignas(16) char source[2 * GUARDED_BYTES], result[2 * GUARDED_BYTES];
static int handler_calls;

static void count_error(MPI_Win *win, int *code, ...)
{
    (void)win;
    (void)code;
    handler_calls++;
}

struct window *guarded_make(enum flavour flavour, int unit)
{
    struct window_spec spec = {.flavour = flavour, .size = GUARDED_BYTES, .unit = unit};
    if (flavour == FLAVOUR_CREATE || flavour == FLAVOUR_DYNAMIC)
        spec.memory = before_and_after[1];
    struct window *w = window_make_with(spec);
    MPI_Errhandler handler;
    MPI_Win_create_errhandler(count_error, &handler);
    MPI_Win_set_errhandler(w->win, handler);
    MPI_Errhandler_free(&handler);
    fill_pattern(before_and_after[0], GUARDED_BYTES, 1);
    fill_pattern(w->base, GUARDED_BYTES, 2);
    fill_pattern(before_and_after[2], GUARDED_BYTES, 3);
    fill_pattern(source, sizeof source, 4);
    fill_pattern(result, sizeof result, 5);
    window_barrier(w);
    return w;
}

void guarded_free(struct window *w)
{
    window_barrier(w);
    check_pattern(before_and_after[0], GUARDED_BYTES, 1);
    check_pattern(w->base, GUARDED_BYTES, 2);
    check_pattern(before_and_after[2], GUARDED_BYTES, 3);
    check_pattern(result, sizeof result, 5);
    check_ring(w, GUARDED_BYTES, 6);
    check(handler_calls == 0, "%d correct calls went to the error handler", handler_calls);
    handler_calls = 0;
    window_free(w);
}

struct access access_to(const struct window *w, int target)
{
    const struct described word = {1, MPI_INT64_T};
    return (struct access){target, window_disp(w, target, 0), word, word, word, MPI_SUM};
}

void refusal_check(const char *file, int line, const char *what, int code, int want, int or_else)
{
    if (error_class(code) != or_else)
        test_class(file, line, what, code, want);
    if (code != MPI_SUCCESS && handler_calls != 1)
        test_fail(file, line, "%s called the window's handler %d times", what, handler_calls);
    handler_calls = 0;
}

static int issue(MPI_Win win, enum call call, struct access a, MPI_Request *request)
{
    const struct described o = a.origin, t = a.remote, r = a.result;
    switch (call) {
    case PUT:
        return MPI_Put(source, o.count, o.type, a.target, a.disp, t.count, t.type, win);
    case GET:
        return MPI_Get(result, r.count, r.type, a.target, a.disp, t.count, t.type, win);
    case ACCUMULATE:
        return MPI_Accumulate(source, o.count, o.type, a.target, a.disp, t.count, t.type, a.op,
                              win);
    case GET_ACCUMULATE:
        return MPI_Get_accumulate(source, o.count, o.type, result, r.count, r.type, a.target,
                                  a.disp, t.count, t.type, a.op, win);
    case RPUT:
        return MPI_Rput(source, o.count, o.type, a.target, a.disp, t.count, t.type, win, request);
    case RGET:
        return MPI_Rget(result, r.count, r.type, a.target, a.disp, t.count, t.type, win, request);
    case RACCUMULATE:
        return MPI_Raccumulate(source, o.count, o.type, a.target, a.disp, t.count, t.type, a.op,
                               win, request);
    case RGET_ACCUMULATE:
        return MPI_Rget_accumulate(source, o.count, o.type, result, r.count, r.type, a.target,
                                   a.disp, t.count, t.type, a.op, win, request);
    case FETCH_AND_OP:
        return MPI_Fetch_and_op(source, result, t.type, a.target, a.disp, a.op, win);
    default:
        return MPI_Compare_and_swap(source, source, result, t.type, a.target, a.disp, win);
    }
}

void refusal_try(const char *file, int line, const struct window *w, unsigned calls,
                 struct access access, int want, int or_else)
{
    for (enum call call = 0; call < CALLS; call++) {
        if (!(calls & (1U << call)))
            continue;
        char what[100];
        MPI_Request request = MPI_REQUEST_NULL;
        int code = issue(w->win, call, access, &request);
        /* Such a call does not wait to hear what another rank has attached. */
        if (code == MPI_SUCCESS && w->flavour == FLAVOUR_DYNAMIC && want == MPI_ERR_RMA_RANGE)
            code = MPI_Wait(&request, MPI_STATUS_IGNORE);
        snprintf(what, sizeof what, "%s to rank %d at %ld", call_names[call], access.target,
                 (long)access.disp);
        refusal_check(file, line, what, code, want, or_else);
        if (code == MPI_SUCCESS)
            MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
}
