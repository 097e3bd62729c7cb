/* The message route: batches that the target carries out when it calls MPI. */
#ifndef RX_ROUTE_MESSAGE_MESSAGE_H
#define RX_ROUTE_MESSAGE_MESSAGE_H

#include "route/table.h"

extern const rx_route rx_message_route;

#endif
