#include "core/wire/packet.h"

#include <stdlib.h>

#include "core/part.h"
#include "core/threads/biased.h"

enum {
    SPARES = 8
};

/* Lies in front of each packet. Open MPI's free lists do not suit packets: they never shrink, and
 * core/ has no part of MPI. */
typedef struct {
    _Alignas(RX_CACHE_LINE) size_t size;
    rx_word sharers; /* holders besides the first */
} label;

static struct {
    rx_mutex mutex;
    unsigned count;
    rx_word lent; /* full ones */
    label *spare[SPARES];
} pool;

static label *allocate(size_t bytes)
{
    label *made = aligned_alloc(sizeof *made, sizeof *made + rx_round_up(bytes, sizeof *made));
    if (made)
        *made = (label){.size = bytes};
    return made;
}

unsigned char *rx_packet_new(void)
{
    RX_ASSERT(rx_biased_is_held());
    rx_mutex_enter(&pool.mutex);
    label *found = pool.count ? pool.spare[--pool.count] : allocate(RX_PACKET_BYTES);
    rx_tally(&pool.lent, found != NULL);
    rx_mutex_leave(&pool.mutex);
    return found ? (unsigned char *)(found + 1) : NULL;
}

unsigned char *rx_packet_for(size_t bytes)
{
    if (atomic_load_explicit(&pool.lent, memory_order_relaxed) < SPARES || bytes >= RX_PACKET_BYTES)
        return rx_packet_new();
    label *made = allocate(bytes);
    return made ? (unsigned char *)(made + 1) : NULL;
}

size_t rx_packet_size(const void *packet)
{
    return ((const label *)packet - 1)->size;
}

void rx_packet_share(void *packet)
{
    rx_count(&((label *)packet - 1)->sharers, 1);
}

void rx_packet_free(void *packet)
{
    if (!packet)
        return;
    label *own = (label *)packet - 1;
    if (own->sharers) {
        if (rx_count(&own->sharers, -1) != UINT64_MAX)
            return;
        own->sharers = 0;
    }
    bool keep = false;
    if (own->size == RX_PACKET_BYTES) {
        rx_mutex_enter(&pool.mutex);
        rx_tally(&pool.lent, UINT64_MAX);
        keep = pool.count < SPARES;
        if (keep)
            pool.spare[pool.count++] = own;
        rx_mutex_leave(&pool.mutex);
    }
    if (!keep)
        free(own);
}

void rx_packet_trim(void)
{
    rx_mutex_enter(&pool.mutex);
    while (pool.count)
        free(pool.spare[--pool.count]);
    rx_mutex_leave(&pool.mutex);
}

RX_PART(RX_STAGE_SPARES, NULL, rx_packet_trim);
