/* What rdmax would otherwise ask of MPI's public functions. In a program that is built for the
 * standard ABI those take other handles than Open MPI's, so the plug-in calls none with a handle.
 */
#ifndef RX_HOST_OBJECTS_H
#define RX_HOST_OBJECTS_H

#include "host/ompi.h"

/* Has MPI_Finalize call a function while all of MPI still works. The last to ask is the first to be
 * called. */
void rx_ompi_call_in_finalize(void (*function)(void));

/* Collective, on MPI_COMM_WORLD. Gives NULL on failure. */
ompi_win_t *rx_ompi_allocate_window(size_t bytes, int unit, const char *name, void *base);

/* From 6.1 on, Open MPI has NULL for a window with no name. */
RX_INLINE const char *rx_ompi_window_name(const ompi_win_t *win)
{
    const char *name = win->w_name;
    return name ? name : "";
}

#endif
