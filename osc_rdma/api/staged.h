/* Operations whose origin or result is on a device: each goes in chunks through host memory, and is
 * locally complete on return. */
#ifndef RX_API_STAGED_H
#define RX_API_STAGED_H

#include "window/peer.h"

rx_status rx_issue_staged(rx_peer *peer, const rx_op *op);

#endif
