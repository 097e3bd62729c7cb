/* The groups of MPI_Win_start and MPI_Win_post, in the window's ranks. */
#ifndef RX_EPOCH_PARTY_H
#define RX_EPOCH_PARTY_H

#include "window/window.h"

/* Afterwards each rank of the party has its peer. Refuses a group that is not in the window. */
rx_status rx_party_set(rx_window *win, rx_party *party, ompi_group_t *group, const char *call);
void rx_party_release(rx_party *party);

#endif
