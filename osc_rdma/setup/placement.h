/* Laying out and obtaining a window's memory. A node's segment holds the state of each rank, then
 * their data if the window allocates it. Where pages are reserved, each rank reserves its own, and
 * nobody the padding. */
#ifndef RX_SETUP_PLACEMENT_H
#define RX_SETUP_PLACEMENT_H

#include "setup/context.h"

/* The local leader makes the node's segment, before the segment infos are exchanged. */
void rx_place_segment(rx_setup *self, rx_segment_info *segment_info);

/* After that exchange, every rank gets its state and data. */
rx_placing rx_place_memory(rx_setup *self);

/* Once the window is made: says so if its data has found no room in the segment. */
void rx_place_remark(rx_setup *self);

#endif
