/* Telling the local leaders of a large team who the others are. No rank knows more than its own
 * node beforehand, and most never hear of another. */
#ifndef RX_NET_PML_LEADERS_H
#define RX_NET_PML_LEADERS_H

#include "net/pml/collective.h"

typedef struct {
    int32_t rank;
    uint32_t node_ranks;
} rx_leader;

typedef struct {
    uint64_t count;
    rx_leader *all; /* by rank; the caller frees it, after a failure too */
} rx_leaders;

/* Collective. `node_ranks` is 0 unless this rank leads a node, and only then is the list whole. */
rx_status rx_find_leaders(const rx_team *team, uint32_t node_ranks, rx_leaders *found);

#endif
