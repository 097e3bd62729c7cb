/* The one connection to another process, which all windows share, once it is open. */
#ifndef RX_NET_TCP_LINK_H
#define RX_NET_TCP_LINK_H

#include "net/address_table.h"
#include "net/tcp/frames.h"
#include "net/tcp/sockets.h"

/* net/tcp/handshake.c takes a link through all states up to RX_TCP_OPEN. */
typedef enum {
    RX_TCP_UNUSED,
    RX_TCP_CONNECTING,
    RX_TCP_PROVING,  /* our hello is out */
    RX_TCP_YIELDING, /* to the peer's own attempt */
    RX_TCP_FAILED,   /* only the peer may try again */
    RX_TCP_OPEN
} rx_tcp_state;

typedef struct rx_tcp_link {
    rx_entry super;
    rx_mutex mutex; /* for the state, the socket and the queue */
    _Atomic rx_tcp_state state;
    rx_socket socket;
    int segment_bytes;
    _Atomic bool last_write_was_long; /* beyond one segment; a hint, read without the mutex */
    unsigned attempts;
    uint64_t since;                    /* when the first attempt began */
    struct rx_tcp_piece *first, *last; /* that the socket has had no room for */
    /* The rest are only for the thread that serves the sockets. */
    rx_frame_reader reader;
    bool last_read_was_long;
    struct rx_tcp_link *next_lost;
    uint64_t lost_at; /* 0 unless that has yet to be announced */
    int error;
} rx_tcp_link;

extern __attribute__((visibility("hidden"))) rx_address_table rx_tcp_addresses;

RX_INLINE rx_tcp_link *rx_tcp_link_of(rx_socket *socket)
{
    return (rx_tcp_link *)((char *)socket - offsetof(rx_tcp_link, socket));
}

void rx_tcp_deliver_to(rx_receiver *receiver);

/* Under the mutex, once its socket is proven. */
void rx_tcp_link_open(rx_tcp_link *self);

/* What a frame holds until the kernel has all of it. The completion and the packet may be NULL. */
typedef struct {
    rx_unsent *unsent;
    rx_completion *completion;
    void *packet;
} rx_tcp_holds;

/* If the link is not open, the frame's holds end with a failure. With no memory it returns false,
 * and leaves them to the caller. */
bool rx_tcp_link_write(rx_tcp_link *self, rx_frame frame, const void *data, rx_tcp_holds holds);

/* Reads the link that was used last, which saves asking epoll first. Returns whether there is one,
 * and nothing else needs looking after. It declines while long messages go both ways. The kernel
 * acknowledges each of those, and epoll then proves faster than reads that lock the socket.
 */
bool rx_tcp_read_latest(int *events);

/* For the thread that serves the sockets: breaks the windows of links that were lost a while ago.
 */
void rx_tcp_announce_losses(void);

/* When MPI ends. */
void rx_tcp_links_close(void);

#endif
