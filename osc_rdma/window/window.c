#include "window/window.h"

#include <stdio.h>
#include <stdlib.h>

#include "core/defer.h"
#include "window/dynamic.h"
#include "window/notice.h"

const char *const rx_route_names[RX_ROUTE_COUNT] = {"mapped", "single-copy", "rdma", "message"};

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

static bool enter_table(rx_window *win)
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

rx_window *rx_window_visit(uint32_t id)
{
    rx_window *win = NULL;
    rx_mutex_enter(&table.mutex);
    if (id % PLACES < table.capacity && table.places[id % PLACES].id == id)
        win = table.places[id % PLACES].win;
    if (win)
        rx_count(&win->visitors, 1);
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

void rx_window_leave(rx_window *win)
{
    rx_count(&win->visitors, -1);
}

void rx_windows_forget(void)
{
    free(table.places);
    table.places = NULL;
    table.capacity = table.first_free = 0;
}

void rx_window_poll(const rx_window *win, rx_word *counter)
{
    if (!rx_poll_if_due())
        rx_tally(counter, win->poll_lead);
}

static const char *flavor_name(int flavor)
{
    switch (flavor) {
    case MPI_WIN_FLAVOR_ALLOCATE:
        return "allocated";
    case MPI_WIN_FLAVOR_SHARED:
        return "shared";
    case MPI_WIN_FLAVOR_DYNAMIC:
        return "dynamic";
    default:
        return "created";
    }
}

const char *rx_window_title(const rx_window *win, char title[RX_TITLE_BYTES])
{
    const char *name = win->host->w_name;
    int length =
        snprintf(title, RX_TITLE_BYTES, "%s window %u", flavor_name(win->flavor), win->number);
    if (*name)
        (void)snprintf(title + length, (size_t)(RX_TITLE_BYTES - length), " \"%s\"", name);
    return title;
}

static void free_arrays(rx_window *win)
{
    free((void *)win->peers);
    free(win->busy.peers);
    free(win->members);
}

rx_window *rx_window_new(ompi_win_t *host, int flavor)
{
    rx_window *win = calloc(1, sizeof *win);
    if (!win)
        return NULL;
    win->host = host;
    win->flavor = flavor;
    win->size = ompi_group_size(host->w_group);
    win->rank = ompi_group_rank(host->w_group);
    win->peers =
        calloc((size_t)win->size, sizeof *win->peers); // NOLINT(bugprone-sizeof-expression)
    win->busy.peers = calloc((size_t)win->size, sizeof(rx_peer *));
    win->members = calloc((size_t)win->size, sizeof *win->members);
    if (!win->peers || !win->busy.peers || !win->members || !enter_table(win)) {
        free_arrays(win);
        free(win);
        return NULL;
    }
    rx_progress_hold();
    return win;
}

void rx_window_release_memory(rx_window *win)
{
    rx_dynamic_delete(win);
    rx_rail_deregister(win->plan.rail, &win->data_handle);
    rx_rail_deregister(win->plan.rail, &win->state_handle);
    if (win->fault.broken || win->unsent)
        win->label.token = 0;
    rx_spares_keep((rx_spare){win->label, win->segment});
    win->segment = (rx_segment){0};
    rx_segment_release(&win->private_data);
    free(win->handles);
    win->handles = NULL;
    free((void *)win->inboxes);
    win->inboxes = NULL;
    rx_notices_stop(win);
}

void rx_window_retire(rx_window *win)
{
    win->ready = false;
    rx_mutex_enter(&table.mutex);
    place *entry = &table.places[win->id % PLACES];
    *entry = (place){NULL, win->id + PLACES, table.first_free};
    table.first_free = win->id % PLACES;
    rx_mutex_leave(&table.mutex);
    for (unsigned spins = 0; win->visitors;)
        rx_relax(&spins);
    rx_defer_cancel(win);
}

void rx_window_delete(rx_window *win)
{
    rx_defer_cancel(win);
    rx_window_release_memory(win);
    rx_progress_release();
    free_arrays(win);
    /* Only a window that MPI_Finalize frees can still have a send whose callback names it. */
    if (!win->unsent)
        free(win);
}
