/* The memory of this process that others on its node can map: blocks from MPI_Alloc_mem, and the
 * segments of allocated and shared windows. A window that is created over such memory is mapped. */
#ifndef RX_MEMORY_SHAREABLE_H
#define RX_MEMORY_SHAREABLE_H

#include "core/base.h"

/* Where a byte of shareable memory lies. All zeros is none. */
typedef struct {
    uint64_t file; /* the identity of a heap's file, or of a segment */
    uint64_t offset : 47;
    uint64_t in_segment : 1;
    uint64_t descriptor : 16; /* of a heap, in its process */
} rx_share_key;

/* `key` is that of the first byte. False with no memory. */
bool rx_shareable_add(uint64_t address, uint64_t size, rx_share_key key);
void rx_shareable_remove(uint64_t address);

/* The key of a range that lies within one block or segment. */
rx_share_key rx_shareable_find(uint64_t address, uint64_t size);

/* Where this process has a range of a segment, or 0. */
uint64_t rx_shareable_locate(rx_share_key key, uint64_t size);

#endif
