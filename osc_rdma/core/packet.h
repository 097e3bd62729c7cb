/* Buffers for batches and replies. A few are kept, so that an idle window holds none and a busy
 * one does not allocate. */
#ifndef RX_CORE_PACKET_H
#define RX_CORE_PACKET_H

#include "core/base.h"

enum {
    RX_PACKET_BYTES = 128 * 1024
};

/* NULL when memory has run out. */
unsigned char *rx_packet_new(void);
/* Accepts NULL. */
void rx_packet_free(void *packet);
void rx_packet_trim(void);

#endif
