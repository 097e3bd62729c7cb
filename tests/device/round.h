/* One epoch in which every rank makes each kind of data call to every rank, itself included.
 *
 * Each call has buffers and a slot of the window to itself. Afterwards all of them are compared
 * with a serial model, gaps and margins too. */
#ifndef DEVICE_ROUND_H
#define DEVICE_ROUND_H

#include "placement.h"

enum call {
    CALL_PUT,
    CALL_GET,
    CALL_ADD,
    CALL_FETCH_AND_ADD,
    CALL_REPLACE,
    CALL_SWAP,
    CALL_FETCH,
    CALL_COUNT
};

enum epoch {
    EPOCH_FENCE,
    EPOCH_PSCW,
    EPOCH_LOCK,
    EPOCH_FLUSH_LOCAL, /* buffers are checked and freed after the local flush */
    EPOCH_REQUESTS,    /* the request forms; the same, after each wait */
    EPOCH_COUNT
};

enum {
    ORIGIN_ON_DEVICE = 1,
    RESULT_ON_DEVICE = 2,
    BOTH_ON_DEVICE = 3
};

struct round {
    int elements;                                 /* ints in each call */
    int origin_shape, target_shape, result_shape; /* of mpi/shapes.h; 0 is plain */
    int on_device;
    enum epoch epoch;
    int calls; /* only the first so many kinds, if not 0 */
};

/* A window of this size holds a round with a plain target, or with any if `shaped`. */
size_t round_room(struct round round, bool shaped);
/* Collective. */
void round_run(const struct window *w, struct round round);

#endif
