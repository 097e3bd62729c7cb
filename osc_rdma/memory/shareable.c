#include "memory/shareable.h"

#include <string.h>

#include "core/tables/regions.h"
#include "core/threads/mutex.h"

static rx_mutex mutex;
static rx_regions ranges = {.key_size = sizeof(rx_share_key)};

static rx_share_key key_of(const rx_region *range)
{
    rx_share_key key;
    memcpy(&key, range->key, sizeof key);
    return key;
}

bool rx_shareable_add(uint64_t address, uint64_t size, rx_share_key key)
{
    rx_region *range;
    rx_mutex_enter(&mutex);
    bool added = !rx_regions_insert(&ranges, address, size, &range);
    if (added)
        memcpy(range->key, &key, sizeof key);
    rx_mutex_leave(&mutex);
    return added;
}

void rx_shareable_remove(uint64_t address)
{
    rx_mutex_enter(&mutex);
    rx_regions_remove(&ranges, address);
    rx_mutex_leave(&mutex);
}

rx_share_key rx_shareable_find(uint64_t address, uint64_t size)
{
    rx_share_key key = {0};
    rx_mutex_enter(&mutex);
    const rx_region *range = rx_regions_find(&ranges, address);
    if (range && size <= range->base + range->size - address) {
        key = key_of(range);
        key.offset += address - range->base;
    }
    rx_mutex_leave(&mutex);
    return key;
}

uint64_t rx_shareable_locate(rx_share_key key, uint64_t size)
{
    rx_mutex_enter(&mutex);
    const rx_region *range = rx_regions_next(&ranges, 0);
    while (range && !(key_of(range).in_segment && key_of(range).file == key.file))
        range = rx_regions_next(&ranges, range->base + range->size);
    uint64_t address = range && key.offset + size <= range->size ? range->base + key.offset : 0;
    rx_mutex_leave(&mutex);
    return address;
}
