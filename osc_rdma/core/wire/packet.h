/* Buffers for batches and replies. A few full ones are kept, so that an idle window holds none and
 * a busy one does not allocate. */
#ifndef RX_CORE_WIRE_PACKET_H
#define RX_CORE_WIRE_PACKET_H

#include "core/base.h"

enum {
    RX_PACKET_BYTES = 128 * 1024
};

/* Gives a packet of RX_PACKET_BYTES. This and the next give NULL when memory has run out. */
unsigned char *rx_packet_new(void);
/* Gives a full packet while few are in use, and otherwise one of `bytes`, since a process may have
 * a little to say to each of many ranks. */
unsigned char *rx_packet_for(size_t bytes);
size_t rx_packet_size(const void *packet);

/* Adds a holder, so that it takes one more call to free the packet. */
void rx_packet_share(void *packet);

/* Accepts NULL. */
void rx_packet_free(void *packet);
void rx_packet_trim(void);

#endif
