/* The host's entry points into a window. Each file fills in its own. */
#ifndef RX_API_ENTRIES_H
#define RX_API_ENTRIES_H

#include "host/host.h"
#include "window/window.h"

void rx_install_data_calls(ompi_osc_base_module_t *module);
/* Puts a look at the buffers in front of the data calls. */
void rx_install_device_calls(ompi_osc_base_module_t *module);
void rx_install_sync_calls(ompi_osc_base_module_t *module);
void rx_install_memory_calls(ompi_osc_base_module_t *module);

/* Whether we serve this window. */
bool rx_serves(const ompi_win_t *win);

RX_INLINE int rx_return(rx_status status)
{
    return RX_LIKELY(!status) ? MPI_SUCCESS : rx_error_class(status);
}

#endif
