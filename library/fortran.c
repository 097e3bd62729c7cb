/* What the interfaces of rdmax_f08.f90 are bound to. Every argument comes by reference, and an
 * absent `ierror` as NULL. */
#include "rdmax.h"

/* A buffer comes as a descriptor, which the Fortran standard starts with its address. */
typedef void *const descriptor;

/* Open MPI's MPI_BOTTOM in Fortran is the address of this common block. */
extern int mpi_fortran_bottom_ __attribute__((weak));

static void *address_of(descriptor *buffer)
{
    return *buffer == &mpi_fortran_bottom_ ? MPI_BOTTOM : *buffer;
}

static void give(MPI_Fint *ierror, int code)
{
    if (ierror)
        *ierror = code;
}

#define WIN PMPI_Win_f2c(*win)

void rdmax_f08_win_set_num_notify(const MPI_Fint *win, const MPI_Fint *info, const MPI_Fint *count,
                                  MPI_Fint *ierror)
{
    give(ierror, MPIX_Win_set_num_notify(WIN, PMPI_Info_f2c(*info), *count));
}

void rdmax_f08_win_get_num_notify(const MPI_Fint *win, const MPI_Fint *rank, MPI_Fint *count,
                                  MPI_Fint *ierror)
{
    give(ierror, MPIX_Win_get_num_notify(WIN, *rank, count));
}

void rdmax_f08_win_get_notify_value(const MPI_Fint *win, const MPI_Fint *index, MPI_Count *value,
                                    MPI_Fint *ierror)
{
    give(ierror, MPIX_Win_get_notify_value(WIN, *index, value));
}

void rdmax_f08_win_reset_notify_value(const MPI_Fint *win, const MPI_Fint *index, MPI_Count *value,
                                      MPI_Fint *ierror)
{
    give(ierror, MPIX_Win_reset_notify_value(WIN, *index, value));
}

void rdmax_f08_win_wait_notify_value(const MPI_Fint *win, const MPI_Fint *index,
                                     const MPI_Count *value, MPI_Fint *ierror)
{
    give(ierror, MPIX_Win_wait_notify_value(WIN, *index, *value));
}

/* The parts of an operation, as parameters and as arguments for C. */
// NOLINTNEXTLINE(bugprone-macro-parentheses): it is a name
#define SIDE(side) descriptor *side, const MPI_Fint *side##_count, const MPI_Fint *side##_type
#define TARGET                                                                                     \
    const MPI_Fint *rank, const MPI_Aint *displacement, const MPI_Fint *target_count,              \
        const MPI_Fint *target_type
#define C_SIDE(side) address_of(side), *side##_count, PMPI_Type_f2c(*side##_type)
#define C_TARGET *rank, *displacement, *target_count, PMPI_Type_f2c(*target_type)

/* An operation and its request form. */
#define OPEN(...) __VA_ARGS__
#define OPERATIONS(name, Name, parameters, ...)                                                    \
    void rdmax_f08_##name##_notify(OPEN parameters, const MPI_Fint *index, const MPI_Fint *win,    \
                                   MPI_Fint *ierror)                                               \
    {                                                                                              \
        give(ierror, MPIX_##Name##_notify(__VA_ARGS__, *index, WIN));                              \
    }                                                                                              \
    void rdmax_f08_r##name##_notify(OPEN parameters, const MPI_Fint *index, const MPI_Fint *win,   \
                                    MPI_Fint *request, MPI_Fint *ierror)                           \
    {                                                                                              \
        MPI_Request made = MPI_REQUEST_NULL;                                                       \
        give(ierror, MPIX_R##name##_notify(__VA_ARGS__, *index, WIN, &made));                      \
        *request = PMPI_Request_c2f(made);                                                         \
    }

OPERATIONS(put, Put, (SIDE(origin), TARGET), C_SIDE(origin), C_TARGET)

OPERATIONS(get, Get, (SIDE(origin), TARGET), C_SIDE(origin), C_TARGET)

OPERATIONS(accumulate, Accumulate, (SIDE(origin), TARGET, const MPI_Fint *op), C_SIDE(origin),
           C_TARGET, PMPI_Op_f2c(*op))

OPERATIONS(get_accumulate, Get_accumulate, (SIDE(origin), SIDE(result), TARGET, const MPI_Fint *op),
           C_SIDE(origin), C_SIDE(result), C_TARGET, PMPI_Op_f2c(*op))
