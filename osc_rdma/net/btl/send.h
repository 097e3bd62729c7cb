/* Messages over the BTLs that the PML sends with, on a tag of our own. */
#ifndef RX_NET_BTL_SEND_H
#define RX_NET_BTL_SEND_H

#include "net/send.h"

extern const rx_carrier rx_btl_carrier;

#endif
