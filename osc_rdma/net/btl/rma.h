/* BTLs that have put, get and fetching atomics, as RMA networks. */
#ifndef RX_NET_BTL_RMA_H
#define RX_NET_BTL_RMA_H

#include "net/rma.h"

/* Lists one for each component, makes their endpoints for a group, and returns their number. */
size_t rx_btl_find_rmas(ompi_group_t *group, rx_rma *list[RX_MOST_RMAS]);

void rx_btl_forget_rmas(void);

#endif
