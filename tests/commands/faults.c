/* Linked with rdmax-check's sources, it commits the fault that RDMAX_TEST_FAULT names. Those in
 * data happen on the last rank only, so that rank 0 must learn of them. */
#include <errno.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

static bool is_chosen(const char *fault)
{
    const char *chosen = getenv("RDMAX_TEST_FAULT");
    return chosen && !strcmp(chosen, fault);
}

static bool strikes(const char *fault)
{
    int rank, size;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    return rank == size - 1 && is_chosen(fault);
}

/* As osc/ucx of conda-forge's Open MPI 5.0.11 does. */
int MPI_Win_allocate(MPI_Aint size, int disp_unit, MPI_Info info, MPI_Comm comm, void *baseptr,
                     MPI_Win *win)
{
    if (strikes("ucx-line"))
        (void)fputs("Error: OSC UCX component priority set inside component query failed\n",
                    stderr);
    return PMPI_Win_allocate(size, disp_unit, info, comm, baseptr, win);
}

/* A long transfer loses its last word. */
int MPI_Put(const void *origin_addr, int origin_count, MPI_Datatype origin_datatype,
            int target_rank, MPI_Aint target_disp, int target_count, MPI_Datatype target_datatype,
            MPI_Win win)
{
    while (strikes("hang"))
        pause();
    if (strikes("error"))
        target_disp += 1 << 30;
    int lost = origin_count > 1 && strikes(origin_count > 100 ? "put" : "short-put");
    return PMPI_Put(origin_addr, origin_count - lost, origin_datatype, target_rank, target_disp,
                    target_count - lost, target_datatype, win);
}

int MPI_Get(void *origin_addr, int origin_count, MPI_Datatype origin_datatype, int target_rank,
            MPI_Aint target_disp, int target_count, MPI_Datatype target_datatype, MPI_Win win)
{
    int lost = strikes("get");
    return PMPI_Get(origin_addr, origin_count - lost, origin_datatype, target_rank, target_disp,
                    target_count - lost, target_datatype, win);
}

int MPI_Accumulate(const void *origin_addr, int origin_count, MPI_Datatype origin_datatype,
                   int target_rank, MPI_Aint target_disp, int target_count,
                   MPI_Datatype target_datatype, MPI_Op op, MPI_Win win)
{
    int lost = strikes("accumulate");
    return PMPI_Accumulate(origin_addr, origin_count - lost, origin_datatype, target_rank,
                           target_disp, target_count - lost, target_datatype, op, win);
}

int MPI_Fetch_and_op(const void *origin_addr, void *result_addr, MPI_Datatype datatype,
                     int target_rank, MPI_Aint target_disp, MPI_Op op, MPI_Win win)
{
    return PMPI_Fetch_and_op(origin_addr, result_addr, datatype, target_rank, target_disp,
                             strikes("fetch") ? MPI_NO_OP : op, win);
}

/* No rank's swap takes effect, so all of them win. */
int MPI_Compare_and_swap(const void *origin_addr, const void *compare_addr, void *result_addr,
                         MPI_Datatype datatype, int target_rank, MPI_Aint target_disp, MPI_Win win)
{
    return PMPI_Compare_and_swap(is_chosen("swap") ? compare_addr : origin_addr, compare_addr,
                                 result_addr, datatype, target_rank, target_disp, win);
}

/* The plug-in binds to this in place of the C library's. */
ssize_t process_vm_readv(pid_t pid, const struct iovec *lvec, unsigned long liovcnt,
                         const struct iovec *rvec, unsigned long riovcnt, unsigned long flags)
{
    if (!is_chosen("no-copy"))
        return syscall(SYS_process_vm_readv, pid, lvec, liovcnt, rvec, riovcnt, flags);
    errno = EPERM;
    return -1;
}
