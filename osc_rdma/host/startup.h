/* Taking part in MPI_Init and MPI_Finalize. A program that has only sessions calls neither. */
#ifndef RX_HOST_STARTUP_H
#define RX_HOST_STARTUP_H

#include "host/ompi.h"

/* While components start. `begin` is the last thing that MPI_Init does. `end` is called in
 * MPI_Finalize after the program's own callbacks, while all of MPI still works. Both may be
 * collective. */
void rx_startup_join(void (*begin)(void), void (*end)(void));

/* While components start: leaves only the collectives that send all their data through the PML. */
void rx_startup_pml_collectives(void);

/* Undoes the two calls above, when MPI ends. */
void rx_startup_forget(void);

/* A rank's number in MPI_COMM_WORLD, or -1 if it belongs to another job. */
int rx_world_rank_of(ompi_group_t *group, int rank);

#endif
