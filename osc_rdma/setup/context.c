#include "setup/context.h"

#include <stdarg.h>
#include <stdio.h>

#include "host/failures.h"

void rx_setup_fail(rx_setup *self, rx_status status, const char *format, ...)
{
    if (self->status)
        return;
    self->status = status;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(self->cause, sizeof self->cause, format, arguments);
    va_end(arguments);
}

void rx_team_barrier(const rx_team *team)
{
    bool nothing = false;
    rx_allreduce_or(team, &nothing);
}

/* The barrier keeps the other ranks from aborting the job before this one has printed its cause. */
rx_status rx_setup_fail_together(const rx_setup *self, int rank, rx_status status)
{
    if (rank == self->win->rank)
        rx_say("cannot create a window: rank %d: %s", rank, self->cause);
    rx_team_barrier(&self->all);
    return status;
}

rx_status rx_setup_exchanged(const rx_setup *self, rx_status status)
{
    int dead = status ? rx_failed_rank(self->win->ompi_win->w_group) : -1;
    if (dead >= 0) {
        rx_say("cannot create a window: rank %d has died. Make it among the ranks that are left.",
               dead);
        return RX_ERR_PROC_FAILED;
    }
    if (status)
        rx_say("cannot create a window: rank %d: an exchange on the communicator has failed. Check "
               "that all its ranks are alive and have the same build of rdmax.",
               self->win->rank);
    return status;
}

rx_status rx_setup_agree(const rx_setup *self)
{
    uint64_t worst = self->status ? (uint64_t)(INT_MAX - self->win->rank) << 32 | self->status : 0;
    rx_status status = rx_setup_exchanged(self, rx_allreduce_max(&self->all, &worst));
    if (status || !worst)
        return status;
    return rx_setup_fail_together(self, INT_MAX - (int)(worst >> 32), (uint32_t)worst);
}
