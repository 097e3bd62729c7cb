/* The calls that change or reveal a window's memory. */
#ifndef RX_API_MEMORY_H
#define RX_API_MEMORY_H

#include "host/ompi.h"

void rx_install_memory_calls(ompi_osc_base_module_t *module);

#endif
