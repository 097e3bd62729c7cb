/* Under ThreadSanitizer: a call that synchronises with other ranks orders the program's accesses
 * with the operations that were served before it returned, and with no others. So an operation that
 * lands after its epoch has ended is reported as a race. See osc_rdma/core/threads/order.h. */
#include "core/threads/order.h"

#include <mpi.h>

#ifdef __SANITIZE_THREAD__
#define SYNCHRONISES(name, parameters, arguments)                                                  \
    int MPI_##name parameters                                                                      \
    {                                                                                              \
        RX_ORDER_BEFORE_SYNC();                                                                    \
        int code = PMPI_##name arguments;                                                          \
        RX_ORDER_AFTER_SYNC();                                                                     \
        return code;                                                                               \
    }

SYNCHRONISES(Barrier, (MPI_Comm comm), (comm))
SYNCHRONISES(Allgather,
             (const void *from, int sent, MPI_Datatype a, void *to, int got, MPI_Datatype b,
              MPI_Comm comm),
             (from, sent, a, to, got, b, comm))
SYNCHRONISES(Sendrecv,
             (const void *from, int sent, MPI_Datatype a, int target, int out, void *to, int got,
              MPI_Datatype b, int source, int in, MPI_Comm comm, MPI_Status *status),
             (from, sent, a, target, out, to, got, b, source, in, comm, status))
SYNCHRONISES(Win_fence, (int mode, MPI_Win win), (mode, win))
SYNCHRONISES(Win_post, (MPI_Group group, int mode, MPI_Win win), (group, mode, win))
SYNCHRONISES(Win_wait, (MPI_Win win), (win))
SYNCHRONISES(Win_test, (MPI_Win win, int *done), (win, done))
SYNCHRONISES(Win_lock, (int kind, int rank, int mode, MPI_Win win), (kind, rank, mode, win))
SYNCHRONISES(Win_unlock, (int rank, MPI_Win win), (rank, win))
SYNCHRONISES(Win_free, (MPI_Win * win), (win))
#endif
