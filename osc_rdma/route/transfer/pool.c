#include "route/transfer/pool.h"

#include <stdlib.h>

enum {
    SMALL_COUNT = 256,
    LARGE_COUNT = 32,
    BOUNCE_BYTES = SMALL_COUNT * RX_SMALL_BOUNCE + LARGE_COUNT * RX_LARGE_BOUNCE,
};

struct rx_pool {
    rx_mutex mutex;
    rx_transfer *free[2]; /* small and large */
    rx_transfer *_Atomic newest;
    unsigned windows; /* under the mutex of all pools */
    rx_segment memory;
    rx_registration *registration;
    rx_stash stash;
    rx_transfer transfers[SMALL_COUNT + LARGE_COUNT];
};

static rx_mutex pools_mutex;
static rx_pool *pools[RX_MOST_RMAS];

rx_transfer *rx_pool_take(rx_pool *self, uint64_t bytes)
{
    RX_ASSERT(bytes <= RX_LARGE_BOUNCE);
    rx_transfer **list = &self->free[bytes > RX_SMALL_BOUNCE];
    rx_mutex_enter(&self->mutex);
    rx_transfer *transfer = *list;
    if (transfer)
        *list = transfer->next;
    rx_mutex_leave(&self->mutex);
    if (transfer)
        memset(&transfer->peer, 0, offsetof(rx_transfer, key) - offsetof(rx_transfer, peer));
    return transfer;
}

void rx_pool_give_back(rx_pool *self, rx_transfer *transfer)
{
    rx_mutex_enter(&self->mutex);
    transfer->next = self->free[transfer->large];
    self->free[transfer->large] = transfer;
    rx_mutex_leave(&self->mutex);
}

rx_stash *rx_pool_stash(rx_pool *self)
{
    return &self->stash;
}

rx_transfer *rx_pool_newest(const rx_pool *self)
{
    return self->newest;
}

/* One thread at a time. */
static void add(rx_pool *self, rx_transfer *transfer, unsigned char *bounce, bool large)
{
    transfer->large = large;
    transfer->bounce = bounce;
    transfer->bounce_registration = self->registration;
    transfer->older = self->newest;
    self->newest = transfer;
    rx_pool_give_back(self, transfer);
}

void rx_pool_replace(rx_pool *self, const rx_transfer *lost)
{
    rx_transfer *added = calloc(1, sizeof *added);
    rx_mutex_enter(&pools_mutex);
    self->windows++;
    if (added)
        add(self, added, lost->bounce, lost->large);
    rx_mutex_leave(&pools_mutex);
}

static void pool_delete(const rx_rma *rma, rx_pool *self)
{
    rx_deregister(rma, &self->registration);
    rx_segment_release(&self->memory);
    free(self);
}

static rx_pool *pool_new(const rx_rma *rma)
{
    rx_pool *self = calloc(1, sizeof *self);
    if (!self)
        return NULL;
    size_t bytes = BOUNCE_BYTES + rx_stash_offset(RX_STASH_SLOTS);
    if (rx_segment_private(&self->memory, bytes, 0, false) ||
        rx_register(rma, rx_address(self->memory.memory), bytes, RX_ALL_RIGHTS,
                    &self->registration)) {
        pool_delete(rma, self);
        return NULL;
    }
    unsigned char *bounce = self->memory.memory;
    for (int i = 0; i < SMALL_COUNT + LARGE_COUNT; i++) {
        add(self, &self->transfers[i], bounce, i >= SMALL_COUNT);
        bounce += i >= SMALL_COUNT ? RX_LARGE_BOUNCE : RX_SMALL_BOUNCE;
    }
    self->stash = (rx_stash){.memory = bounce, .registration = self->registration};
    return self;
}

rx_pool *rx_pool_hold(const rx_rma *rma)
{
    rx_mutex_enter(&pools_mutex);
    if (!pools[rma->index])
        pools[rma->index] = pool_new(rma);
    rx_pool *self = pools[rma->index];
    if (self)
        self->windows++;
    rx_mutex_leave(&pools_mutex);
    return self;
}

void rx_pool_release(const rx_rma *rma)
{
    rx_mutex_enter(&pools_mutex);
    if (--pools[rma->index]->windows == 0) {
        pool_delete(rma, pools[rma->index]);
        pools[rma->index] = NULL;
    }
    rx_mutex_leave(&pools_mutex);
}
