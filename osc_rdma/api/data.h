/* The ten data calls. Each tries the shortcuts of api/plain.h, and else goes through api/call.c. */
#ifndef RX_API_DATA_H
#define RX_API_DATA_H

#include "host/ompi.h"

void rx_install_data_calls(ompi_osc_base_module_t *module);

/* These two try no shortcut, and so take buffers on a device too. `request` may be NULL. */
int rx_put_in_general(const void *origin, rx_elements count, ompi_datatype_t *type, int rank,
                      ptrdiff_t displacement, rx_elements target_count,
                      ompi_datatype_t *target_type, ompi_win_t *win, ompi_request_t **request);
int rx_get_in_general(void *origin, rx_elements count, ompi_datatype_t *type, int rank,
                      ptrdiff_t displacement, rx_elements target_count,
                      ompi_datatype_t *target_type, ompi_win_t *win, ompi_request_t **request);

#endif
