/* The memory behind MPI_Alloc_mem for programs that ask, which the node's other processes can map.
 *
 * Blocks lie in one sparse file that is in no file system, so they take no room in /dev/shm, and
 * get their pages on first use. Open MPI's allocators are no help here: they end with a session,
 * and a block need not. */
#ifndef RX_MEMORY_HEAP_H
#define RX_MEMORY_HEAP_H

#include "core/base.h"

/* NULL leaves the request to the C library. */
void *rx_heap_allocate(size_t size, size_t alignment);
void rx_heap_free(void *memory);

/* Calls a function for each block that is in use. Only while no other thread is in MPI. */
void rx_heap_each(void (*function)(void *memory, size_t size));

/* When MPI ends. Releases all that it can, and returns whether blocks are still in use. */
bool rx_heap_trim(void);

#endif
