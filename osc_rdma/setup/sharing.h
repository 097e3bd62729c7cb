/* Mapping a created window, where the program's memory is shareable on all ranks of a node: see
 * memory/shareable.h. */
#ifndef RX_SETUP_SHARING_H
#define RX_SETUP_SHARING_H

#include "setup/context.h"

/* After placement. Sets `mapped` if it has mapped the neighbours' memory, and returns false if it
 * should have and could not. */
bool rx_map_neighbours(rx_setup *self);

/* Once a window is made, others may be created over its memory. */
void rx_share_segment(rx_window *win);

/* Undoes rx_map_neighbours and rx_share_segment. */
void rx_unshare(rx_window *win);

#endif
