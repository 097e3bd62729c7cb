/* Locks and signals as records in the batches of the message route. Its target has only the window
 * lock taken in this way. */
#ifndef RX_ROUTE_MESSAGE_SYNC_H
#define RX_ROUTE_MESSAGE_SYNC_H

#include "route/sync/table.h"

extern const rx_sync rx_message_sync;

#endif
