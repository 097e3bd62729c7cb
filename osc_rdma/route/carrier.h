/* Moves the message route's packets: over a BTL, or over the PML where no BTL will do. */
#ifndef RX_ROUTE_CARRIER_H
#define RX_ROUTE_CARRIER_H

#include "window/peer.h"

/* A message starts this far into its packet. The carrier keeps its own notes in front. */
enum {
    RX_CARRIER_HEADROOM = 40
};

/* The way to one peer. It must outlive its unsent messages, which the peer need not. */
typedef struct {
    rx_window *win;
    int rank;
    rx_link link;   /* none with the PML */
    size_t limit;   /* of a message's length */
    rx_word unsent; /* messages that still need this process to call progress */
} rx_outlet;

rx_status rx_carrier_start(rx_window *win, rx_receiver *receiver);
void rx_carrier_stop(rx_window *win);

void rx_outlet_init(rx_outlet *outlet, rx_window *win, int rank);

/* Takes the packet. Never waits, but may run callbacks. A failure breaks the window. */
void rx_carrier_send(rx_outlet *outlet, unsigned char *packet, size_t length);

/* Starts a put on a link that carries puts in its stream, and counts it as unsent. Drops a hold
 * on the completion once the source is free. Returns false if it must be tried again later. */
bool rx_carrier_put(rx_outlet *outlet, uint64_t local, uint64_t remote, uint64_t bytes,
                    rx_completion *completion);

#endif
