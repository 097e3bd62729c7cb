/* Working with the way that Open MPI handles errors. */
#ifndef RX_HOST_ERRORS_H
#define RX_HOST_ERRORS_H

#include "host/ompi.h"

int rx_error_class(rx_status status);
bool rx_ompi_errors_are_fatal(const ompi_win_t *win);

/* MPI_Win_free releases a window's info and Fortran handle even if we refuse the call.
 * rx_ompi_spare_window protects them, and hides the handle in `*index`, which starts as 0.
 * rx_ompi_restore_window puts it back. */
void rx_ompi_spare_window(ompi_win_t *win, int *index);
void rx_ompi_restore_window(ompi_win_t *win, int *index);

#endif
