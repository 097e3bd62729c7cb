/* Opening links. Whoever has one can read and write window memory, so a caller first proves a
 * secret, which only the job's processes have from our address record. Its hello is all that is
 * read before. The answer proves in turn that the address was the right host's.
 *
 * If two processes call each other at once, the call of the lower number stands. */
#ifndef RX_NET_TCP_HANDSHAKE_H
#define RX_NET_TCP_HANDSHAKE_H

#include "net/ip/doorbell.h"
#include "net/tcp/link.h"

typedef struct {
    rx_doorbell doorbell;
    rx_ip_places places;
    uint64_t secret[2], proof;
} rx_tcp_address;

/* Fills in the address record, but for its doorbell. False, with errno set, if it cannot listen. */
bool rx_tcp_listen(rx_tcp_address *address_record);
void rx_tcp_stop_listening(void);

/* Begins to open a link that is unused. Returns whether it is still worth waiting for. */
bool rx_tcp_call(rx_tcp_link *link);

/* For the thread that serves the sockets: drops the callers that have taken too long. */
void rx_tcp_drop_idlers(void);

#endif
