/* The synchronisation calls. */
#ifndef RX_API_SYNC_H
#define RX_API_SYNC_H

#include "host/ompi.h"

void rx_install_sync_calls(ompi_osc_base_module_t *module);

#endif
