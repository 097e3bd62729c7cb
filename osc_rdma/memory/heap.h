/* The memory behind MPI_Alloc_mem, which the node's other processes can map.
 *
 * Blocks lie in one sparse file that is in no file system, so they take no room in /dev/shm, and
 * get their pages on first use. No offset is used twice, so a peer's mapping is never stale. */
#ifndef RX_MEMORY_HEAP_H
#define RX_MEMORY_HEAP_H

#include "core/base.h"

/* NULL leaves the request to the C library. */
void *rx_heap_allocate(size_t size, size_t alignment);
void rx_heap_free(void *memory);

/* When MPI ends. Blocks that are left become private memory. */
void rx_heap_forget(void);

#endif
