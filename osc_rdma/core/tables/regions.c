/* A treap whose priorities are a hash of the base, so that it needs no random state.
 *
 * Open MPI's red-black tree has no search by range, and its interval tree defers its frees to an
 * epoch scheme that the progress thread could not join. core/tables/intervals.h would do, but its
 * nodes are twice as large and a search visits every match, where each access to a dynamic window
 * wants one. */
#include "core/tables/regions.h"

#include <stdlib.h>

static uint64_t priority(const rx_region *region)
{
    uint64_t mixed = region->base * 0x9e3779b97f4a7c15U;
    mixed = (mixed ^ mixed >> 32) * 0xd6e8feb86659fd93U;
    return mixed ^ mixed >> 32;
}

rx_region *rx_regions_next(const rx_regions *table, uint64_t address)
{
    rx_region *best = NULL;
    for (rx_region *node = table->root; node;) {
        bool ends_before = node->base + node->size <= address;
        if (!ends_before)
            best = node;
        node = node->child[ends_before];
    }
    return best;
}

rx_region *rx_regions_find(rx_regions *table, uint64_t address)
{
    rx_region *region = table->recent;
    if (region && address - region->base < region->size)
        return region;
    region = rx_regions_next(table, address);
    if (!region || region->base > address)
        return NULL;
    table->recent = region;
    return region;
}

rx_status rx_regions_insert(rx_regions *table, uint64_t base, uint64_t size, rx_region **region)
{
    const rx_region *next = rx_regions_next(table, base);
    if (base + size <= base || (next && next->base < base + size))
        return RX_ERR_ATTACH;
    rx_region *added = calloc(1, sizeof *added + table->key_size);
    if (!added)
        return RX_ERR_MEMORY;
    added->base = base;
    added->size = size;

    rx_region **link = &table->root;
    while (*link && priority(*link) > priority(added))
        link = &(*link)->child[base > (*link)->base];

    /* Split the subtree that the new node displaces into its two children. */
    rx_region **side[2] = {&added->child[0], &added->child[1]};
    for (rx_region *node = *link; node;) {
        bool above = node->base > base;
        *side[above] = node;
        side[above] = &node->child[!above];
        node = node->child[!above];
    }
    *side[0] = *side[1] = NULL;
    *link = *region = added;
    table->count++;
    return RX_OK;
}

bool rx_regions_remove(rx_regions *table, uint64_t base)
{
    rx_region **link = &table->root;
    while (*link && (*link)->base != base)
        link = &(*link)->child[base > (*link)->base];
    rx_region *removed = *link;
    if (!removed)
        return false;

    rx_region *side[2] = {removed->child[0], removed->child[1]};
    while (side[0] && side[1]) {
        bool above = priority(side[1]) > priority(side[0]);
        *link = side[above];
        link = &side[above]->child[!above];
        side[above] = *link;
    }
    *link = side[0] ? side[0] : side[1];
    table->recent = NULL;
    table->count--;
    free(removed);
    return true;
}

void rx_regions_clear(rx_regions *table)
{
    while (table->root)
        rx_regions_remove(table, table->root->base);
}

rx_region *rx_regions_previous(const rx_regions *table, uint64_t address)
{
    rx_region *found = NULL;
    for (rx_region *node = table->root; node; node = node->child[node->base < address]) {
        if (node->base < address)
            found = node;
    }
    return found;
}

bool rx_regions_cover(rx_regions *table, uint64_t low, uint64_t high)
{
    if (high < low)
        return false;
    while (low < high) {
        const rx_region *region = rx_regions_find(table, low);
        if (!region)
            return false;
        low = region->base + region->size;
    }
    return true;
}

bool rx_regions_cover_vector(rx_regions *table, rx_vector vector)
{
    if (rx_regions_cover(table, rx_vector_low(vector), rx_vector_high(vector)))
        return true;
    for (; vector.count; vector.count--, vector.start += (uint64_t)vector.stride) {
        if (!rx_regions_cover(table, vector.start, vector.start + vector.block))
            return false;
    }
    return true;
}
