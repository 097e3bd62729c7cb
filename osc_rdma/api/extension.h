/* What librdmax and the plug-in know of each other. It needs only mpi.h, since librdmax has no
 * internal headers. The number in the entry point's name changes with anything here. */
#ifndef RX_API_EXTENSION_H
#define RX_API_EXTENSION_H

#include <mpi.h>
#include <stdbool.h>

typedef enum {
    RDMAX_PUT,
    RDMAX_GET,
    RDMAX_ACCUMULATE,
    RDMAX_GET_ACCUMULATE,
    RDMAX_SET_COUNTERS,
    RDMAX_COUNT_COUNTERS,
    RDMAX_READ_COUNTER,
    RDMAX_RESET_COUNTER,
    RDMAX_AWAIT_COUNTER
} rdmax_action;

typedef struct {
    MPI_Aint address; /* the displacement, for the target */
    int count;
    MPI_Datatype type;
} rdmax_buffer;

/* The fields that a call does not have are zero. */
typedef struct {
    rdmax_action action;
    const char *name;
    MPI_Win win;
    int rank, index;
    rdmax_buffer origin, result, target; /* a get has only a result */
    MPI_Op op;
    bool has_request;
    void *output;    /* where the request, the number of counters or the value goes */
    MPI_Count value; /* the number of counters, or what is awaited */
} rdmax_call;

enum {
    RDMAX_NOT_SERVED = -1
};

/* Returns an MPI error class, or RDMAX_NOT_SERVED for a window that is not rdmax's. It calls no
 * error handler. */
__attribute__((visibility("default"))) int rdmax_extension_1(const rdmax_call *call);

#endif
