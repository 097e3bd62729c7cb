/* Serving MPI_Alloc_mem. The host asks its memory pools for that memory, and we join their list,
 * which spares users a second plug-in. */
#ifndef RX_HOST_ALLOC_MEM_H
#define RX_HOST_ALLOC_MEM_H

#include "core/base.h"

/* The first may give NULL, and the host then takes the C library's. */
void rx_alloc_mem_serve(void *(*allocate)(size_t size, size_t alignment), void (*release)(void *));

/* When MPI ends. */
void rx_alloc_mem_forget(void);

#endif
