/* The entry of all messages, which finds their window and route. */
#ifndef RX_ROUTE_BATCH_RECEIVE_H
#define RX_ROUTE_BATCH_RECEIVE_H

#include "net/send.h"

rx_receiver rx_receive;

#endif
