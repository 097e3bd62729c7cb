/* Two ranks that compute between their accesses to each other's memory. The accesses go by MPI, or
 * for a floor by a bare socket, with a thread at each end that sleeps until it is asked. */
#ifndef BENCH_WORKERS_H
#define BENCH_WORKERS_H

#include "bench.h"

/* Each rank's memory, in words. */
enum {
    BLOCK_WORDS = 1024,
    SOURCE_WORDS = 32 * BLOCK_WORDS,
    COUNTER = 0,
    FLAG = 8,
    SUMS = 16,                   /* one block */
    SOURCE = SUMS + BLOCK_WORDS, /* never written */
    MEMORY_WORDS = SOURCE + SOURCE_WORDS
};

/* The offsets are words of the peer's memory, but for the first function's, which names a rank. */
struct access {
    void (*open)(struct trial *trial); /* both are collective */
    void (*close)(struct trial *trial);
    int64_t (*fetch_and_add)(struct trial *trial, int rank, int offset);
    void (*add)(struct trial *trial, const int64_t *terms, int offset, int words);
    /* Any number of the first may come before the second. */
    void (*begin_get)(struct trial *trial, int64_t *result, int offset, int words);
    void (*end_gets)(struct trial *trial);
};

enum {
    MOST_GETS = 2
};

extern const struct access by_socket;

#endif
