/* Messages through the PML, which reaches every rank of a communicator. */
#ifndef RX_NET_PML_SEND_H
#define RX_NET_PML_SEND_H

#include "net/send.h"

extern const rx_carrier rx_pml_carrier;

#endif
