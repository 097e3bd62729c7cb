/* Linked into a copy of the model test, which must then fail: a put of many elements loses its last
 * one. */
#include <mpi.h>

int __real_PMPI_Put(const void *origin, int count, MPI_Datatype type, int rank, MPI_Aint disp,
                    int target_count, MPI_Datatype target_type, MPI_Win win);

int __wrap_PMPI_Put(const void *origin, int count, MPI_Datatype type, int rank, MPI_Aint disp,
                    int target_count, MPI_Datatype target_type, MPI_Win win)
{
    int lost = count > 100 && count == target_count && type == target_type;
    return __real_PMPI_Put(origin, count - lost, type, rank, disp, target_count - lost, target_type,
                           win);
}
