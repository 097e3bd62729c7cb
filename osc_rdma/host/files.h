/* Whether the program has a file of MPI-IO open, whose reads and writes are system calls on the
 * program's own buffers. */
#ifndef RX_HOST_FILES_H
#define RX_HOST_FILES_H

#include <stdbool.h>

bool rx_ompi_has_files(void);

/* Between MPI_Init and MPI_Finalize: has each MPI_File_open call a function, or none for NULL. */
void rx_ompi_watch_files(void (*opened)(void));

#endif
