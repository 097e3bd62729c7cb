#include "window/table.h"

#include <stdlib.h>

#include "core/part.h"
#include "progress/defer.h"

/* An id is a place in the table and, above it, how often that place has been used, so that a late
 * message for a freed window does not reach its successor. */
enum {
    PLACE_BITS = 20,
    PLACES = 1 << PLACE_BITS,
    FIRST_PLACES = 16
};

typedef struct {
    rx_window *win;
    uint32_t id;
    uint32_t next_free;
} place;

static struct {
    rx_mutex mutex;
    place *places;
    unsigned made;
    uint32_t capacity;
    uint32_t first_free; /* `capacity` when there is none */
} table;

static bool grow_table(void)
{
    uint32_t capacity = table.capacity ? 2 * table.capacity : FIRST_PLACES;
    place *places = capacity <= PLACES ? realloc(table.places, capacity * sizeof *places) : NULL;
    if (!places)
        return false;
    for (uint32_t i = table.capacity; i < capacity; i++)
        places[i] = (place){NULL, i, i + 1};
    table.places = places;
    table.capacity = capacity;
    return true;
}

bool rx_windows_add(rx_window *win)
{
    rx_mutex_enter(&table.mutex);
    bool room = table.first_free < table.capacity || grow_table();
    if (room) {
        place *entry = &table.places[table.first_free];
        table.first_free = entry->next_free;
        entry->win = win;
        win->id = entry->id;
        win->number = table.made++;
    }
    rx_mutex_leave(&table.mutex);
    return room;
}

void rx_windows_remove(rx_window *win)
{
    win->ready = false;
    rx_mutex_enter(&table.mutex);
    place *entry = &table.places[win->id % PLACES];
    *entry = (place){NULL, win->id + PLACES, table.first_free};
    table.first_free = win->id % PLACES;
    rx_mutex_leave(&table.mutex);
    for (unsigned spins = 0; win->users;)
        rx_relax(&spins);
    rx_defer_cancel(win);
}

rx_window *rx_windows_acquire(uint32_t id)
{
    RX_ASSERT(rx_biased_is_held());
    rx_window *win = NULL;
    rx_mutex_enter(&table.mutex);
    if (id % PLACES < table.capacity && table.places[id % PLACES].id == id)
        win = table.places[id % PLACES].win;
    if (win)
        rx_count(&win->users, 1);
    rx_mutex_leave(&table.mutex);
    return win;
}

rx_window *rx_windows_acquire_next(uint32_t *place)
{
    RX_ASSERT(rx_biased_is_held());
    rx_window *win = NULL;
    rx_mutex_enter(&table.mutex);
    while (!win && *place < table.capacity)
        win = table.places[(*place)++].win;
    if (win)
        rx_count(&win->users, 1);
    rx_mutex_leave(&table.mutex);
    return win;
}

void rx_windows_each(void (*function)(rx_window *))
{
    for (uint32_t i = 0; i < table.capacity; i++) {
        if (table.places[i].win)
            function(table.places[i].win);
    }
}

static void stop_part(void)
{
    free(table.places);
    table.places = NULL;
    table.capacity = table.first_free = 0;
}

void rx_windows_renumber(void)
{
    table.made = 0;
}

RX_PART(RX_STAGE_WINDOWS, NULL, stop_part);
