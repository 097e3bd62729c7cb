#include "core/packet.h"

#include <stdlib.h>

#include "core/mutex.h"

enum {
    SPARES = 8
};

static struct {
    rx_mutex mutex;
    unsigned count;
    unsigned char *spare[SPARES];
} pool;

unsigned char *rx_packet_new(void)
{
    rx_lock(&pool.mutex);
    unsigned char *packet = pool.count ? pool.spare[--pool.count] : NULL;
    rx_unlock(&pool.mutex);
    return packet ? packet : aligned_alloc(RX_CACHE_LINE, RX_PACKET_BYTES);
}

void rx_packet_free(void *packet)
{
    if (!packet)
        return;
    rx_lock(&pool.mutex);
    bool keep = pool.count < SPARES;
    if (keep)
        pool.spare[pool.count++] = packet;
    rx_unlock(&pool.mutex);
    if (!keep)
        free(packet);
}

void rx_packet_trim(void)
{
    while (pool.count)
        free(pool.spare[--pool.count]);
}
