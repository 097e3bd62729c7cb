/* Which processes have rdmax, and at what priority.
 *
 * Open MPI lets each rank choose its component alone, and creation hangs if they differ. Nothing
 * can be asked of a rank that lacks us, so each process that has us says so through the launcher.
 */
#ifndef RX_HOST_PRESENCE_H
#define RX_HOST_PRESENCE_H

#include "host/ompi.h"

/* Only when the component opens: Open MPI exchanges the answers while MPI starts. */
void rx_presence_announce(int priority, bool has_ucx);

typedef struct {
    int without;   /* the nearest rank below this one, in a ring, that lacks rdmax; or -1 */
    int priority;  /* the highest, if no rank lacks rdmax */
    bool have_ucx; /* all were built with it */
} rx_presence;

/* Asks only about this process's sampled peers: see host/sampled_peers.h. */
rx_presence rx_presence_gather(ompi_group_t *group);

/* Whether one other rank has rdmax. */
bool rx_presence_has(ompi_group_t *group, int rank);

#endif
