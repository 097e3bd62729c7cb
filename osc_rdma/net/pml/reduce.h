/* The reductions that set-up is made of. All are collective, and barriers. */
#ifndef RX_NET_PML_REDUCE_H
#define RX_NET_PML_REDUCE_H

#include "net/pml/collective.h"

/* Leaves each bit set if it was on any rank. `spare` has `size` bytes too. */
rx_status rx_allreduce_bits(const rx_team *team, void *bits, void *spare, size_t size);

rx_status rx_allreduce_or(const rx_team *team, bool *flag);
rx_status rx_allreduce_max(const rx_team *team, uint64_t *value);

#endif
