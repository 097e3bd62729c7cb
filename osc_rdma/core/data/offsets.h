/* A layout of many short and irregular pieces, as the offset of each of its units. Copying by these
 * takes no branch that depends on a piece's length, which the processor could not predict. */
#ifndef RX_CORE_DATA_OFFSETS_H
#define RX_CORE_DATA_OFFSETS_H

#include "core/data/kernel.h"
#include "core/data/layout.h"

typedef struct rx_offsets {
    uint32_t unit; /* a power of two, up to 16 bytes */
    uint32_t at[]; /* from the layout's lowest byte */
} rx_offsets;

/* For a list. NULL if that form does not suit it, or with no memory. The caller frees it. */
rx_offsets *rx_offsets_of(const rx_compiled *list);

/* As rx_combine, if each side is contiguous or has offsets, and those have one unit. Otherwise it
 * does nothing, and returns false. */
bool rx_offsets_combine(rx_kernel *kernel, const rx_span *written, const rx_span *read,
                        uint64_t bytes);

#endif
