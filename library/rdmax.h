/* Notified one-sided communication, for windows that rdmax serves. Link with -lrdmax.
 *
 * The names and arguments follow a draft of the MPI Forum, with the prefix MPIX_, and may change
 * with it. docs/notification.md describes them. All return an MPI error code, after calling the
 * window's error handler if it is not MPI_SUCCESS. */
#ifndef RDMAX_H
#define RDMAX_H

#include <mpi.h>

#if defined(MPI_ABI_VERSION) && MPI_ABI_VERSION > 0
#error "librdmax takes Open MPI's own handles. Build with mpicc, and not with mpicc_abi."
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* Collective. Gives this rank `count` counters, all zero. */
int MPIX_Win_set_num_notify(MPI_Win win, MPI_Info info, int count);
int MPIX_Win_get_num_notify(MPI_Win win, int rank, int *count);

/* On a counter of this rank. The second also sets it to zero, in one atomic step. The third, which
 * the draft lacks, returns once the counter is at least `value`. */
int MPIX_Win_get_notify_value(MPI_Win win, int index, MPI_Count *value);
int MPIX_Win_reset_notify_value(MPI_Win win, int index, MPI_Count *value);
int MPIX_Win_wait_notify_value(MPI_Win win, int index, MPI_Count value);

/* Each is its namesake in MPI, and adds one to the target's counter `index` once the operation is
 * complete there. They need a lock of the target, or MPI_Win_lock_all. */
int MPIX_Put_notify(const void *origin, int origin_count, MPI_Datatype origin_type, int rank,
                    MPI_Aint displacement, int target_count, MPI_Datatype target_type, int index,
                    MPI_Win win);
int MPIX_Get_notify(void *origin, int origin_count, MPI_Datatype origin_type, int rank,
                    MPI_Aint displacement, int target_count, MPI_Datatype target_type, int index,
                    MPI_Win win);
int MPIX_Accumulate_notify(const void *origin, int origin_count, MPI_Datatype origin_type, int rank,
                           MPI_Aint displacement, int target_count, MPI_Datatype target_type,
                           MPI_Op op, int index, MPI_Win win);
int MPIX_Get_accumulate_notify(const void *origin, int origin_count, MPI_Datatype origin_type,
                               void *result, int result_count, MPI_Datatype result_type, int rank,
                               MPI_Aint displacement, int target_count, MPI_Datatype target_type,
                               MPI_Op op, int index, MPI_Win win);

int MPIX_Rput_notify(const void *origin, int origin_count, MPI_Datatype origin_type, int rank,
                     MPI_Aint displacement, int target_count, MPI_Datatype target_type, int index,
                     MPI_Win win, MPI_Request *request);
int MPIX_Rget_notify(void *origin, int origin_count, MPI_Datatype origin_type, int rank,
                     MPI_Aint displacement, int target_count, MPI_Datatype target_type, int index,
                     MPI_Win win, MPI_Request *request);
int MPIX_Raccumulate_notify(const void *origin, int origin_count, MPI_Datatype origin_type,
                            int rank, MPI_Aint displacement, int target_count,
                            MPI_Datatype target_type, MPI_Op op, int index, MPI_Win win,
                            MPI_Request *request);
int MPIX_Rget_accumulate_notify(const void *origin, int origin_count, MPI_Datatype origin_type,
                                void *result, int result_count, MPI_Datatype result_type, int rank,
                                MPI_Aint displacement, int target_count, MPI_Datatype target_type,
                                MPI_Op op, int index, MPI_Win win, MPI_Request *request);

#ifdef __cplusplus
}
#endif

#endif
