/* Set-up for calls that must be refused: through the window's handler, and with no byte changed. */
#ifndef TESTS_REFUSAL_H
#define TESTS_REFUSAL_H

#include "support/scenario.h"

enum {
    GUARDED_BYTES = 256
};

enum call {
    PUT,
    GET,
    ACCUMULATE,
    GET_ACCUMULATE,
    RPUT,
    RGET,
    RACCUMULATE,
    RGET_ACCUMULATE,
    FETCH_AND_OP,
    COMPARE_AND_SWAP,
    CALLS
};

/* Sets of calls. */
enum {
    PUTS = 1 << PUT | 1 << RPUT,
    GETS = 1 << GET | 1 << RGET,
    ACCUMULATES = 1 << ACCUMULATE | 1 << RACCUMULATE,
    GET_ACCUMULATES = 1 << GET_ACCUMULATE | 1 << RGET_ACCUMULATE,
    WITH_COUNTS = PUTS | GETS | ACCUMULATES | GET_ACCUMULATES,
    WITH_OPS = ACCUMULATES | GET_ACCUMULATES | 1 << FETCH_AND_OP,
    SINGLES = 1 << FETCH_AND_OP | 1 << COMPARE_AND_SWAP,
    EVERY_CALL = WITH_COUNTS | SINGLES
};

struct described {
    int count;
    MPI_Datatype type;
};

/* A get fills the result. Calls with one type and no count take the target's. */
struct access {
    int target;
    MPI_Aint disp;
    struct described origin, remote, result;
    MPI_Op op;
};

/* The window holds a pattern, as does the memory around it where the test supplies that. */
struct window *guarded_make(enum flavour flavour, int unit);
/* Checks that nothing has changed and that the window still works, then frees it. */
void guarded_free(struct window *w);

/* A correct sum of one MPI_INT64_T at the start of the target's memory, for a test to spoil. */
struct access access_to(const struct window *w, int target);

#define check_refused(call, want) refusal_check(__FILE__, __LINE__, #call, call, want, want)
#define check_calls_refused(w, calls, access, want)                                                \
    refusal_try(__FILE__, __LINE__, w, calls, access, want, want)
/* The bindings refuse some wrong types themselves, as a bad argument. */
#define check_types_refused(w, calls, access)                                                      \
    refusal_try(__FILE__, __LINE__, w, calls, access, MPI_ERR_TYPE, MPI_ERR_ARG)

void refusal_check(const char *file, int line, const char *what, int code, int want, int or_else);
void refusal_try(const char *file, int line, const struct window *w, unsigned calls,
                 struct access access, int want, int or_else);

#endif
