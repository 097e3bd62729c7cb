/* The host's event loop, through which btl/tcp gets its messages: running it, and sleeping until
 * one of its descriptors is ready. */
#ifndef RX_HOST_SOCKETS_H
#define RX_HOST_SOCKETS_H

#include <stdbool.h>

typedef enum {
    RX_SOCKETS_UNKNOWN, /* we cannot list them, and have not slept */
    RX_SOCKETS_QUIET,
    RX_SOCKETS_READY
} rx_sockets_state;

/* The loop bears one runner at a time, and the host's own lock on it is out of reach. So while a
 * thread of ours runs it, the host leaves it alone and all threads run it through the second. */
void rx_sockets_take_over(bool ours);
void rx_sockets_serve(void);

/* Also wakes when `bell` can be read. A socket that is opened meanwhile is not seen. For one thread
 * at a time. */
rx_sockets_state rx_sockets_await(int bell, int milliseconds);

void rx_sockets_forget(void);

#endif
