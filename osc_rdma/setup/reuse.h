/* Whether a new window can take the segment of a freed one: see memory/cache.h. */
#ifndef RX_SETUP_REUSE_H
#define RX_SETUP_REUSE_H

#include "setup/context.h"

/* Gives the window a cached segment if all ranks of the node have it, and puts the others back. */
void rx_reuse_segment(rx_setup *self, bool wanted);

#endif
