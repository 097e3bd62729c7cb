/* Which processes have rdmax, and at what priority.
 *
 * The host lets each rank choose its component alone, and creation hangs if they differ. Nothing
 * can be asked of a rank that lacks us, so each process that has us says so through the launcher.
 */
#ifndef RX_HOST_CENSUS_H
#define RX_HOST_CENSUS_H

#include "host/ompi.h"

/* Only when the component opens: the host exchanges the answers while MPI starts. */
void rx_census_announce(int priority, bool has_ucx);

typedef struct {
    int without;   /* the nearest rank below this one, in a ring, that lacks rdmax; or -1 */
    int priority;  /* the highest, if none does */
    bool have_ucx; /* all were built with it */
} rx_census;

/* Of this process's contacts: see host/contacts.h. */
rx_census rx_census_take(ompi_group_t *group);

/* Whether one other rank has rdmax. */
bool rx_census_has(ompi_group_t *group, int rank);

void rx_census_forget(void);

#endif
