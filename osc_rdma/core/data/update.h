/* Carries out an operation on memory that the CPU cannot load from: in another process, across a
 * network or on a device. Each chunk is read into a buffer, changed there and written back. */
#ifndef RX_CORE_DATA_UPDATE_H
#define RX_CORE_DATA_UPDATE_H

#include "core/data/apply.h"

typedef struct rx_updater {
    /* Copies the next `bytes` of the target from or to the buffer, and returns once they are
     * there. */
    rx_status (*move)(struct rx_updater *self, bool writing, rx_cursor *target, uint64_t bytes);
    void *buffer;
    size_t capacity;
    rx_stripes *stripes; /* NULL if the caller holds off all other updates */
} rx_updater;

/* `base` is where the target's window starts, in the addresses that `move` takes. */
rx_status rx_update(rx_updater *self, const rx_op *op, uint64_t base);

#endif
