#include "setup/thread.h"

#include <ompi/runtime/mpiruntime.h>

#include "setup/settings.h"

/* The thread must never call a BTL or the PML, nor copy to a device. */
static bool is_all_our_own(const rx_window *win)
{
    const rx_carrier *carrier = rx_routing_of(win)->carrier;
    const rx_rma *rma = win->memory.rma;
    return (carrier ? carrier->address_table != NULL : rx_plan_of(win)->uses_rdma) &&
           (!rma || rma->is_own) && !rx_plan_of(win)->devices;
}

/* The ranks of one node that need no network never wait for each other to call MPI. */
static rx_thread_need find_need(const rx_window *win)
{
    static _Atomic bool said;
    const rx_plan *plan = rx_plan_of(win);
    bool is_own = is_all_our_own(win);
    bool needs_ompi = (rx_routing_of(win)->carrier || plan->uses_rdma || plan->devices) &&
                      (!is_own || (plan->near == RX_MESSAGE && win->local_size > 1));
    if (needs_ompi && rx_settings.progress_thread_is_set) {
        if (ompi_mpi_thread_provided == MPI_THREAD_MULTIPLE)
            return RX_NEEDS_OMPI;
        if (win->rank == 0 && !atomic_exchange(&said, true))
            rx_say("the progress thread cannot drive the PML, a BTL or a device unless MPI has "
                   "MPI_THREAD_MULTIPLE, so peers that need those wait until their target calls "
                   "MPI. Start with \"-x OMPI_MPI_THREAD_LEVEL=3\" to let it.");
    }
    return is_own ? RX_NEEDS_SOURCES : RX_NEEDS_NO_THREAD;
}

void rx_hire_thread(rx_window *win)
{
    rx_thread_need need = rx_settings.progress_thread ? find_need(win) : RX_NEEDS_NO_THREAD;
    if (!need || !rx_thread_hold(need))
        return;
    rx_module_of(win)->thread_need = need;
    win->thread_drives_ompi = need == RX_NEEDS_OMPI;
    win->admits_thread = is_all_our_own(win);
}
