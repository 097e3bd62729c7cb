/* All TCP sockets of this process, in one epoll set. One thread at a time serves them. */
#ifndef RX_NET_TCP_SOCKETS_H
#define RX_NET_TCP_SOCKETS_H

#include <sys/epoll.h>

#include "core/base.h"

/* A socket's memory must last as long as the set, and its handler must tolerate an event that was
 * meant for an earlier descriptor. All zeros is a closed socket. */
typedef struct rx_socket {
    /* Returns whether anything has happened. NULL while it is closed. */
    bool (*_Atomic on_event)(struct rx_socket *self, uint32_t events);
    int descriptor;
} rx_socket;

typedef bool rx_socket_handler(rx_socket *self, uint32_t events);

/* Gives the set's descriptor, or -1. */
int rx_sockets_start(void);
void rx_sockets_stop(void);

/* Whether a new descriptor leaves enough for the program and for btl/tcp. */
bool rx_sockets_can_spare(int descriptor);

/* Takes over a descriptor, and closes it if it fails. */
bool rx_socket_open(rx_socket *self, int descriptor, uint32_t events, rx_socket_handler *on_event);

/* Changes what it waits for. */
void rx_socket_await(rx_socket *self, uint32_t events, rx_socket_handler *on_event);

/* Takes it out of the set, and gives its descriptor. */
int rx_socket_detach(rx_socket *self);

/* Accepts one that is closed. */
void rx_socket_close(rx_socket *self);

/* Returns how many sockets had anything. */
int rx_sockets_serve(void);

#endif
