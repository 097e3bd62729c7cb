#include "host/finalize.h"

#include <ompi/runtime/mpiruntime.h>

#include "core/part.h"
#include "host/objects.h"

static bool is_in_finalize(void)
{
    return ompi_mpi_state == OMPI_MPI_STATE_FINALIZE_PAST_COMM_SELF_DESTRUCT;
}

static _Atomic bool watching, ending;

#if OMPI_MAJOR_VERSION >= 5
static void note_end(void)
{
    ending = true;
}

/* Open MPI runs its finalizers in reverse order, so ours comes before the one that frees
 * windows. */
void rx_ompi_watch_for_end(void)
{
    if (!atomic_exchange(&watching, true))
        ompi_mpi_instance_append_finalize(note_end);
}

bool rx_ompi_is_ending(void)
{
    return ending;
}
#else
void rx_ompi_watch_for_end(void)
{
}

bool rx_ompi_is_ending(void)
{
    return is_in_finalize();
}
#endif

void rx_ompi_before_finalize(void (*function)(void))
{
    static _Atomic bool is_asked;
    if (ompi_mpi_state == OMPI_MPI_STATE_INIT_COMPLETED && !atomic_exchange(&is_asked, true))
        rx_ompi_call_in_finalize(function);
}

static void stop_part(void)
{
    watching = ending = false;
}

bool rx_ompi_is_closing(void)
{
    return ending || is_in_finalize();
}

RX_PART(RX_STAGE_SPARES, NULL, stop_part);
