/* The memory that one rank holds for a window. setup/ fills it in and releases it. */
#ifndef RX_MEMORY_MEMORY_H
#define RX_MEMORY_MEMORY_H

#include "core/wire/serve.h"
#include "memory/cache.h"
#include "memory/registration.h"
#include "memory/state.h"

typedef struct {
    rx_state *state; /* this rank's, within the segment */
    rx_exposed exposed;
    struct rx_attached *attached; /* NULL unless the window is dynamic */

    rx_segment segment;      /* the node's */
    rx_segment private_data; /* allocated memory that found no room there */
    rx_segment_label label;  /* what the segment is cached under after an orderly free */
    bool loadable;           /* the data of this node's ranks is in its segment, or in the views */
    bool contiguous;         /* and each rank's follows the last with no gap */
    bool is_shareable;       /* the segment is listed in memory/shareable.h */
    int view_count;
    struct rx_view **views; /* of the neighbours' memory, if the window was created over such */
    void **inboxes;         /* by local rank, if batches are left in them: see memory/inboxes.h */

    const rx_rma *rma;    /* the selected network, or NULL */
    bool reaches_devices; /* it may be tried on device memory */
    rx_registration *data_registration;
    rx_registration *state_registration; /* the local leader's, for the whole node */
} rx_memory;

#endif
