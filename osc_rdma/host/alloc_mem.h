/* Serving MPI_Alloc_mem to programs that ask. Open MPI asks its memory pools for that memory, and
 * we join their list, which spares users a second plug-in. */
#ifndef RX_HOST_ALLOC_MEM_H
#define RX_HOST_ALLOC_MEM_H

#include "core/base.h"

typedef struct {
    void *(*allocate)(size_t size, size_t alignment); /* NULL leaves it to the C library */
    void (*release)(void *block);
    bool without_hint; /* it also serves calls that do not name rdmax in mpool_hints */
} rx_allocator;

void rx_alloc_mem_serve(rx_allocator wanted);

/* Tells Open MPI again of a block that has outlived a session. It would take one that it does not
 * know for the C library's. */
void rx_alloc_mem_adopt(void *block, size_t size);

/* When MPI ends. If blocks are left, the plug-in stays loaded, since it alone knows them. */
void rx_alloc_mem_forget(bool blocks_are_left);

#endif
