/* The groups of MPI_Win_start and MPI_Win_post, as the window's peers. */
#ifndef RX_EPOCH_GROUP_H
#define RX_EPOCH_GROUP_H

#include "epoch/state.h"

/* Refuses a group that is not in the window. */
rx_status rx_group_set(rx_window *win, rx_group *set, ompi_group_t *group, const char *call);
void rx_group_release(rx_group *set);

#endif
