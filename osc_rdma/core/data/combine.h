/* Copies and reductions between layouts in this process's memory. */
#ifndef RX_CORE_DATA_COMBINE_H
#define RX_CORE_DATA_COMBINE_H

#include "core/data/copy.h"
#include "core/data/kernel.h"

void rx_pack(void *packed, rx_cursor *from, uint64_t bytes);
void rx_unpack(rx_cursor *to, const void *packed, uint64_t bytes);

/* Reduces one side into the other, or with no kernel copies it. The kernel's elements are no pairs,
 * which could straddle two pieces. */
void rx_combine(rx_kernel *kernel, rx_cursor *to, rx_cursor *from, uint64_t bytes);

/* The same for sides that need no cursor to be kept, in the fastest way that their forms allow. */
void rx_combine_spans(rx_kernel *kernel, const rx_span *to, const rx_span *from, uint64_t bytes);

RX_INLINE void rx_copy(rx_cursor *to, rx_cursor *from, uint64_t bytes)
{
    rx_combine(NULL, to, from, bytes);
}

#endif
