/* The end of MPI, or of its last session. */
#ifndef RX_HOST_FINALIZE_H
#define RX_HOST_FINALIZE_H

#include "host/ompi.h"

/* Whether MPI or its last session is ending, so that Open MPI frees the windows that are left, each
 * rank by itself. The answer needs rx_ompi_watch_for_end, after MPI has started. */
bool rx_ompi_is_ending(void);
void rx_ompi_watch_for_end(void);

/* Has MPI_Finalize call a function first, while every rank still makes progress. Only the first
 * request counts. A program that has only sessions has no such moment. */
void rx_ompi_before_finalize(void (*function)(void));

/* Whether MPI is ending, or MPI_Finalize has begun to wait for the other ranks. */
bool rx_ompi_is_closing(void);

#endif
