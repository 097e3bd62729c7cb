/* The data calls of a host that has an accelerator. The shortcuts touch buffers with the CPU, so
 * calls with a buffer on a device go round them: a request form with no request is the general
 * path. Without an accelerator none of this is installed. */
#ifndef RX_API_DEVICE_H
#define RX_API_DEVICE_H

#include "host/ompi.h"

void rx_install_device_calls(ompi_osc_base_module_t *module);

#endif
