/* The cells of the suite `wide`, which combine any call with any datatype, epoch and burst. */
#ifndef BENCH_MIX_H
#define BENCH_MIX_H

#include "bench.h"

/* bench/src/mix_loop.f90 and bench/mix_loop.py have the same numbers and fields. */
enum mix_call {
    MIX_PUT,
    MIX_GET,
    MIX_ACC,
    MIX_GET_ACC,
    MIX_FOP,
    MIX_CAS,
    MIX_RPUT,
    MIX_RGET,
    MIX_RACC,
    MIX_RGET_ACC
};

enum mix_epoch {
    MIX_FLUSH, /* inside one lock_all; requests that fetch need no flush */
    MIX_EXCLUSIVE,
    MIX_SHARED,
    MIX_FENCE,
    MIX_PSCW
};

/* What a timed loop needs, in any language. Handles are Fortran's, and steps are in bytes. */
struct mix_calls {
    char *source, *result;
    MPI_Aint start, own_step, target_step;
    int call, epoch, burst, is_origin, peer;
    int own_count, target_count;
    int own_is_fresh, target_is_fresh; /* its type is made for each call, by mix_fresh_type */
    int win, own_type, target_type, op, group;
};

typedef void mix_loop(const struct mix_calls *calls, long iterations);

/* The loop that cells are timed by; mix_loop_in_c unless another language sets it. */
extern mix_loop *mix_timed_loop;
void mix_loop_in_c(const struct mix_calls *calls, long iterations);

/* A new committed type of the running cell's shape, as a Fortran handle. */
int mix_fresh_type(void);
MPI_Datatype mix_new_type(void);

enum mix_constructor {
    MIX_PLAIN,
    MIX_CONTIGUOUS,
    MIX_VECTOR,
    MIX_HVECTOR,
    MIX_SUBARRAY_2D,
    MIX_SUBARRAY_3D,
    MIX_STRUCT,
    MIX_INDEXED_BLOCK,
    MIX_INDEXED,
    MIX_HINDEXED
};

/* In elements. It is `count` of its type, which is planes of rows, or else a list of pieces. */
struct mix_shape {
    enum mix_constructor constructor;
    MPI_Datatype element;
    int size; /* of an element, in bytes */
    int count, extent, elements;
    int block, rows, row_step, planes, plane_step;
    int pieces, *lengths, *starts;
    MPI_Aint *byte_starts;
    MPI_Datatype *types;
};

/* Has about `elements`, and is the same for the same arguments. */
void mix_shape_draw(struct mix_shape *shape, int elements, uint32_t seed);
MPI_Datatype mix_shape_type(const struct mix_shape *shape);
void mix_shape_free(struct mix_shape *shape);

/* What a programmer would write for the shape: copies or adds elements of 4 or 8 bytes. */
void mix_shape_by_hand(const struct mix_shape *shape, char *to, bool to_is_spread, const char *from,
                       bool from_is_spread, bool adds);

/* Makes a cell from CALL/OP/ELEMENT/CONSTRUCTOR/SIDES/USE/EPOCH/BURST/SEED, or gives NULL. With no
 * window it is done by hand, in local memory. */
const struct operation *mix_find(const char *name, bool has_window);

#endif
