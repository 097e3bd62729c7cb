/* Sleeping until one of the descriptors of the host's event loop is ready, as btl/tcp's sockets are
 * when a message comes. For one thread at a time. */
#ifndef RX_HOST_SOCKETS_H
#define RX_HOST_SOCKETS_H

#include <stdbool.h>

typedef enum {
    RX_SOCKETS_UNKNOWN, /* we cannot list them, and have not slept */
    RX_SOCKETS_QUIET,
    RX_SOCKETS_READY
} rx_sockets_state;

/* Also wakes when `bell` can be read. A socket that is opened meanwhile is not seen. */
rx_sockets_state rx_sockets_await(int bell, int milliseconds);

void rx_sockets_forget(void);

#endif
