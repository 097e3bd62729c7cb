/*
 * Makes a sound MPI misbehave, through the profiling interface, to show that the benchmark notices.
 * It is preloaded; BENCH_FAULT is `data` or `death`.
 */
#include <mpi.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool fault_is(const char *name)
{
    const char *fault = getenv("BENCH_FAULT");
    return fault != NULL && strcmp(fault, name) == 0;
}

/* `data` drops every put. */
int MPI_Put(const void *origin, int count, MPI_Datatype type, int rank, MPI_Aint start,
            int target_count, MPI_Datatype target_type, MPI_Win win)
{
    if (fault_is("data"))
        return MPI_SUCCESS;
    return PMPI_Put(origin, count, type, rank, start, target_count, target_type, win);
}

/* `data` drops every get, and `death` kills the rank. */
int MPI_Get(void *origin, int count, MPI_Datatype type, int rank, MPI_Aint start, int target_count,
            MPI_Datatype target_type, MPI_Win win)
{
    if (fault_is("death"))
        _exit(9);
    if (fault_is("data"))
        return MPI_SUCCESS;
    return PMPI_Get(origin, count, type, rank, start, target_count, target_type, win);
}

static long accumulates_in_epoch;

int MPI_Win_lock_all(int assertion, MPI_Win win)
{
    accumulates_in_epoch = 0;
    return PMPI_Win_lock_all(assertion, win);
}

/* `data` drops just one accumulate of each cell, and `death` hangs. */
int MPI_Accumulate(const void *origin, int count, MPI_Datatype type, int rank, MPI_Aint start,
                   int target_count, MPI_Datatype target_type, MPI_Op op, MPI_Win win)
{
    while (fault_is("death"))
        pause();
    if (fault_is("data") && accumulates_in_epoch++ == 0)
        return MPI_SUCCESS;
    return PMPI_Accumulate(origin, count, type, rank, start, target_count, target_type, op, win);
}

/* `data` updates the counter rightly, but keeps the old value from the caller. */
int MPI_Fetch_and_op(const void *origin, void *result, MPI_Datatype type, int rank, MPI_Aint start,
                     MPI_Op op, MPI_Win win)
{
    static long long elsewhere;
    return PMPI_Fetch_and_op(origin, fault_is("data") ? &elsewhere : result, type, rank, start, op,
                             win);
}
