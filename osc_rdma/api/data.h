/* The ten data calls. Each makes an rx_call, tries the shortcuts, and else takes the general path.
 */
#ifndef RX_API_DATA_H
#define RX_API_DATA_H

#include "window/window.h"

void rx_install_data_calls(rx_window *win);

/* Whether a window, which may be NULL, is served by rdmax. */
bool rx_serves_window(const ompi_win_t *win);

#endif
