/* The performance variables of MPI_T. */
#ifndef RX_OBSERVE_COUNTERS_H
#define RX_OBSERVE_COUNTERS_H

#include "host/ompi.h"

/* `serves` tells our windows from those of other components. */
void rx_counters_register(bool (*serves)(const ompi_win_t *win));

#endif
