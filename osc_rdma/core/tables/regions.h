/* An ordered table of disjoint address ranges, in logarithmic time. The caller locks it. */
#ifndef RX_CORE_TABLES_REGIONS_H
#define RX_CORE_TABLES_REGIONS_H

#include "core/data/layout.h"

typedef struct rx_region {
    struct rx_region *child[2];
    uint64_t base, size;
    bool on_device, read_only;
    union {
        uint32_t copies; /* of a region of no bytes, which may be attached many times */
        uint32_t slot;   /* of any other, in its owner's journal */
    };
    void *registration;                     /* the owner's, to release it by */
    _Alignas(uint64_t) unsigned char key[]; /* the remote key, by which a peer reaches the range */
} rx_region;

/* All zeros is an empty table of regions with no keys. */
typedef struct {
    rx_region *root;
    rx_region *recent; /* the last one found: accesses tend to repeat */
    size_t count;
    size_t key_size;
} rx_regions;

/* `size` is not zero. Gives RX_ERR_ATTACH if the range overlaps a region or wraps. */
rx_status rx_regions_insert(rx_regions *table, uint64_t base, uint64_t size, rx_region **region);
/* Returns whether a region started at `base`. */
bool rx_regions_remove(rx_regions *table, uint64_t base);
void rx_regions_clear(rx_regions *table);

/* The region that holds `address`, or NULL. */
rx_region *rx_regions_find(rx_regions *table, uint64_t address);
RX_INLINE bool rx_regions_recent_covers(const rx_regions *table, uint64_t low, uint64_t high)
{
    const rx_region *recent = table->recent;
    return recent && recent->base <= low && low < high && high <= recent->base + recent->size;
}

/* The lowest region that ends after `address`, or NULL. */
rx_region *rx_regions_next(const rx_regions *table, uint64_t address);

/* The highest region that starts before `address`, or NULL. */
rx_region *rx_regions_previous(const rx_regions *table, uint64_t address);

/* Whether regions hold every byte, be it one region or several. */
bool rx_regions_cover(rx_regions *table, uint64_t low, uint64_t high);
bool rx_regions_cover_vector(rx_regions *table, rx_vector vector);

#endif
