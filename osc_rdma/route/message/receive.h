/* The entry of all messages, which finds their window and stream. */
#ifndef RX_ROUTE_MESSAGE_RECEIVE_H
#define RX_ROUTE_MESSAGE_RECEIVE_H

#include "net/send.h"

rx_receiver rx_message_receive;

#endif
