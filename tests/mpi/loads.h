/* Patterns of operations from one origin to one target, each with its flush and its check. */
#ifndef TESTS_LOADS_H
#define TESTS_LOADS_H

#include "support/scenario.h"

enum {
    LOAD_BYTES = 32 * 1024 /* of the target's window */
};

struct load {
    const char *name;
    /* Leaves values that depend on `round`, which counts from 1. */
    void (*run)(const struct window *w, int target, int64_t round);
    /* What a word of the target holds then, if it began as zero. */
    int64_t (*expected)(size_t index, int64_t round);
    bool locks;   /* it opens its own epoch */
    bool updates; /* it accumulates */
};

enum {
    SMALL_PUT,
    FETCH_AND_OP,
    SMALL_ACCUMULATE,
    STRIDED_PUT,
    SCATTERED_PUTS,
    SCATTERED_GETS,
    LOCKED_PUT,
    LOAD_COUNT
};

extern const struct load loads[LOAD_COUNT];

/* For the target. */
void check_load(const struct window *w, const struct load *load, int64_t round);

#endif
