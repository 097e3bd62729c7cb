/* Runs a program's scenarios, each on every window flavour that it applies to. */
#ifndef TESTS_SCENARIO_H
#define TESTS_SCENARIO_H

#include "support.h"

enum {
    ON_CREATED = 1 << FLAVOUR_CREATE,
    ON_ALLOCATED = 1 << FLAVOUR_ALLOCATE,
    ON_SHARED = 1 << FLAVOUR_SHARED,
    ON_DYNAMIC = 1 << FLAVOUR_DYNAMIC,
    ON_ALL = (1 << FLAVOUR_COUNT) - 1,
    IF_NAMED = 1 << FLAVOUR_COUNT /* it needs a job of its own */
};

struct scenario {
    const char *name;
    void (*run)(enum flavour flavour);
    unsigned when;
};

#define SCENARIO(function, when) ((struct scenario){#function, function, when})

/* Arguments that name scenarios or flavours narrow the run to those. Returns the exit status. */
int test_run(int argc, char **argv, const struct scenario *scenarios, int count);

/* Each rank puts a pattern into its next neighbour and reads it back, in epochs of their own. */
void check_ring(const struct window *w, size_t size, uint64_t seed);

/* Collective: a message between every two ranks, since the host connects them on first use. */
void greet_everyone(MPI_Comm comm);

/* From MPI_Alloc_mem, with the hint that makes it shareable. */
void *alloc_shareable(size_t size);

/* Single 64-bit words, addressed by index. Those that return a value flush the target. */
int64_t *own_words(const struct window *w);
MPI_Aint word_disp(const struct window *w, int target, size_t index);
void word_add(const struct window *w, int target, size_t index, const int64_t *amount);
void word_put(const struct window *w, int target, size_t index, const int64_t *value);
int64_t word_get(const struct window *w, int target, size_t index);
int64_t word_fetch(const struct window *w, int target, size_t index, MPI_Op op, int64_t operand);
int64_t word_swap_if(const struct window *w, int target, size_t index, int64_t old, int64_t value);

/* Groups for post and start, which the caller frees. */
MPI_Group group_of_rank(const struct window *w, int rank);
MPI_Group group_without(const struct window *w, int rank);

#endif
