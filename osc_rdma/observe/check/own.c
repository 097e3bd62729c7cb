#include "observe/check/own.h"

#include "observe/check/shadow.h"

rx_checked *rx_checked_windows;

static bool holds(const rx_checked *window, uint64_t low, uint64_t high)
{
    const rx_exposed *memory = &window->win->memory.exposed;
    if (!memory->regions)
        return memory->base <= low && high <= memory->base + memory->size;
    rx_mutex_enter(memory->regions_mutex);
    const rx_region *region = rx_regions_find(memory->regions, low);
    bool is_held = region && high <= region->base + region->size;
    rx_mutex_leave(memory->regions_mutex);
    return is_held;
}

bool rx_own_is_exposed(uint64_t low, uint64_t high)
{
    const rx_checked *window = rx_checked_windows;
    while (window && !holds(window, low, high))
        window = window->next;
    return window;
}

void rx_own_enter(rx_own_access access, const rx_vector *vectors, size_t count, uint64_t low,
                  uint64_t high)
{
    for (const rx_checked *window = rx_checked_windows; window; window = window->next) {
        if (!holds(window, low, high))
            continue;
        rx_access_head head = rx_checked_access(window, window->win->rank,
                                                access.writes ? RX_STORE : RX_LOAD, access.site);
        head.way = (uint8_t)access.way;
        head.completed = access.completed ? access.completed : rx_clock_tick();
        rx_vector *shifted = rx_check_allocate(count * sizeof *shifted);
        for (size_t i = 0; i < count; i++) {
            shifted[i] = vectors[i];
            shifted[i].start -= window->win->memory.exposed.base;
        }
        rx_shadow_add(rx_check.rank, &head, access.issued, shifted, count);
        free(shifted);
    }
}
