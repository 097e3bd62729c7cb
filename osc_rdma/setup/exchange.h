/* Exchanging records. A small window sends every record to all, which takes the fewest messages. A
 * large one sends them within each node, and reduces them between nodes. */
#ifndef RX_SETUP_EXCHANGE_H
#define RX_SETUP_EXCHANGE_H

#include "setup/context.h"

/* Collective. Leaves in `records` those of all ranks if the window is small, and otherwise those of
 * this node. `all` and `any` get the bits that every record has, and that some record has. */
rx_status rx_exchange(const rx_setup *self, const void *mine, size_t size, void *all, void *any);

/* After an exchange: the record of a rank of this node. */
RX_INLINE const void *rx_near_record(const rx_setup *self, int local_rank, size_t size)
{
    int place = rx_setup_is_small(self) ? self->win->near_ranks[local_rank] : local_rank;
    return self->records + (size_t)place * size;
}

#endif
