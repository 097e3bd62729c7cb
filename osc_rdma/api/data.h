/* The ten data calls. Each tries the shortcuts of api/plain.h, and else goes through api/call.c. */
#ifndef RX_API_DATA_H
#define RX_API_DATA_H

#include "host/ompi.h"

void rx_install_data_calls(ompi_osc_base_module_t *module);

#endif
