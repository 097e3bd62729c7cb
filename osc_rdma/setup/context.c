#include "setup/context.h"

#include <stdarg.h>
#include <stdio.h>

#include "net/pml/collective.h"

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

void rx_setup_barrier(const rx_setup *self)
{
    bool nothing = false;
    rx_allreduce_or(self->params->comm, &nothing);
}

/* The lowest failed rank speaks for all, and nobody may abort the job before it has. */
rx_status rx_setup_fail_together(const rx_setup *self, int rank, rx_status status)
{
    if (rank == self->win->rank)
        rx_say("cannot create a window: rank %d: %s", rank, self->cause);
    rx_setup_barrier(self);
    return status;
}

rx_status rx_setup_exchange(const rx_setup *self, void *mine, void *all, size_t size)
{
    uint32_t status = self->status;
    memcpy(mine, &status, sizeof status);
    if (rx_allgather(self->params->comm, mine, all, size)) {
        rx_say("cannot create a window: rank %d: an exchange on the communicator has failed. Check "
               "that all its ranks are alive and have the same build of rdmax.",
               self->win->rank);
        return RX_ERR_TRANSPORT;
    }
    for (int rank = 0; rank < self->win->size; rank++) {
        memcpy(&status, (char *)all + (size_t)rank * size, sizeof status);
        if (status)
            return rx_setup_fail_together(self, rank,
                                          status < RX_STATUS_COUNT ? status : RX_ERR_SETUP);
    }
    return RX_OK;
}
