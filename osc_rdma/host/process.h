/* Naming a process so that the user can find it, and ending the job. */
#ifndef RX_HOST_PROCESS_H
#define RX_HOST_PROCESS_H

#include "host/ompi.h"

/* As in "world rank 3, host node1, pid 4711". */
typedef struct {
    char text[128];
} rx_process_text;

rx_process_text rx_describe_self(void);

/* May ask the launcher for the name of the host. */
rx_process_text rx_describe_process(ompi_group_t *group, int rank, int pid);

/* Has the launcher end all processes, with a status of 1. */
void rx_abort_job(void);

#endif
