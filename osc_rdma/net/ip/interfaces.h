/* The IPv4 interfaces and ports that btl/tcp's settings allow, which are all that rdmax listens on.
 * Addresses and ports are in the network's byte order. */
#ifndef RX_NET_IP_INTERFACES_H
#define RX_NET_IP_INTERFACES_H

#include <netinet/in.h>

#include "core/base.h"

enum {
    RX_MOST_INTERFACES = 4
};

/* Where a process listens, fastest first. Unused places are zeros. */
typedef struct {
    uint32_t addresses[RX_MOST_INTERFACES];
    uint16_t ports[RX_MOST_INTERFACES];
} rx_ip_places;

/* Binds a socket of the type on each interface, and returns their number: 0, with errno set, if any
 * fails or there is none. They neither block nor outlast an exec. */
int rx_ip_bind(int type, int descriptors[RX_MOST_INTERFACES], rx_ip_places *places);

typedef struct {
    struct sockaddr_in address;
    int interface; /* ours that is most likely to reach it */
} rx_ip_path;

/* Lists the places of another process that are worth trying, likeliest first. */
unsigned rx_ip_paths(const rx_ip_places *theirs, rx_ip_path paths[RX_MOST_INTERFACES]);

void rx_ip_forget(void);

#endif
