#include "host/map.h"

#include "host/ompi.h"

#include <opal/class/opal_hash_table.h>

enum {
    FIRST_PLACES = 8
};

void *rx_map_get(rx_map *map, uint64_t key)
{
    void *value;
    return map && !opal_hash_table_get_value_uint64(map, key, &value) ? value : NULL;
}

bool rx_map_set(rx_map **map, uint64_t key, void *value)
{
    if (!value) {
        if (*map)
            opal_hash_table_remove_value_uint64(*map, key);
        return true;
    }
    if (!*map && (*map = OBJ_NEW(opal_hash_table_t)) && opal_hash_table_init(*map, FIRST_PLACES))
        rx_map_clear(map, NULL);
    return *map && !opal_hash_table_set_value_uint64(*map, key, value);
}

size_t rx_map_size(rx_map *map)
{
    return map ? opal_hash_table_get_size(map) : 0;
}

void rx_map_clear(rx_map **map, void (*release)(void *value))
{
    if (!*map)
        return;
    uint64_t key;
    void *value, *place = NULL;
    while (release && !opal_hash_table_get_next_key_uint64(*map, &key, &value, place, &place))
        release(value);
    OBJ_RELEASE(*map);
    *map = NULL;
}
