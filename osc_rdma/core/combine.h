/* Copies and reductions between layouts in this process's memory. */
#ifndef RX_CORE_COMBINE_H
#define RX_CORE_COMBINE_H

#include "core/copy.h"
#include "core/kernel.h"

void rx_pack(void *packed, rx_cursor *from, uint64_t bytes);
void rx_unpack(rx_cursor *to, const void *packed, uint64_t bytes);

/* The same from or to a span that is marked, which needs no cursor to be kept between its parts. */
void rx_pack_marked(void *packed, rx_span from, uint64_t bytes);
void rx_unpack_marked(rx_span to, const void *packed, uint64_t bytes);

/* Reduces one side into the other, or with no kernel copies it. The kernel's elements are no pairs,
 * which could straddle two pieces. */
void rx_combine(rx_kernel *kernel, rx_cursor *to, rx_cursor *from, uint64_t bytes);

/* The same for sides with one layout, where `distance` leads from one's bytes to the other's. */
void rx_combine_alike(rx_kernel *kernel, rx_cursor *to, uint64_t distance, uint64_t bytes);

RX_INLINE void rx_copy(rx_cursor *to, rx_cursor *from, uint64_t bytes)
{
    rx_combine(NULL, to, from, bytes);
}

#endif
