/* Open MPI's hash table by 64-bit keys, made on first use. NULL is the empty one. The caller locks.
 */
#ifndef RX_HOST_MAP_H
#define RX_HOST_MAP_H

#include "core/base.h"

typedef struct opal_hash_table_t rx_map;

/* NULL if the key has no value. */
void *rx_map_get(rx_map *map, uint64_t key);

/* A value of NULL removes the key. False with no memory. */
bool rx_map_set(rx_map **map, uint64_t key, void *value);

size_t rx_map_size(rx_map *map);

/* Calls `release` on each value, unless it is NULL, and leaves the map empty. */
void rx_map_clear(rx_map **map, void (*release)(void *value));

#endif
