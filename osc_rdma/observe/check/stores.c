#include "observe/check/stores.h"

#include "observe/check/shadow.h"

enum {
    MOST_RUNS = 4096,
    STRIDE = 256 /* of the quick comparison */
};

static size_t used;

static bool overlaps(const rx_window *win, const rx_window *other)
{
    const rx_exposed *own = &win->memory.exposed, *its = &other->memory.exposed;
    return other != win &&
           (other->memory.attached || rx_epochs_of(other)->queried ||
            (its->base < own->base + own->size && own->base < its->base + its->size));
}

static bool can_watch(const rx_window *win, const rx_checked *others)
{
    for (; others; others = others->next) {
        if (overlaps(win, others->win))
            return false;
    }
    return win->memory.exposed.size && !win->memory.attached && !rx_plan_of(win)->devices &&
           win->flavor != MPI_WIN_FLAVOR_SHARED && !rx_epochs_of(win)->queried;
}

/* The snapshot gets a new time of the clock, which others learn only from what we tell them after
 * the fence. */
void rx_stores_watch(rx_checked *window, const rx_checked *others)
{
    const rx_exposed *memory = &window->win->memory.exposed;
    if (!can_watch(window->win, others) ||
        (!window->snapshot && used + memory->size > rx_check_share())) {
        rx_stores_forget(window);
        return;
    }
    if (!window->snapshot) {
        window->snapshot = rx_check_allocate(memory->size);
        used += memory->size;
    }
    memcpy(window->snapshot, rx_pointer(memory->base), memory->size);
    window->snapshot_time = rx_clock_tick();
}

rx_stores rx_stores_find(const rx_checked *window)
{
    rx_stores found = {0};
    const unsigned char *now = rx_pointer(window->win->memory.exposed.base),
                        *then = window->snapshot;
    uint64_t size = then ? window->win->memory.exposed.size : 0;
    for (uint64_t at = 0; at < size && found.count < MOST_RUNS; at++) {
        while (at % STRIDE == 0 && at + STRIDE < size && !memcmp(now + at, then + at, STRIDE))
            at += STRIDE;
        if (now[at] == then[at])
            continue;
        if (!found.vectors)
            found.vectors = rx_check_allocate(MOST_RUNS * sizeof *found.vectors);
        rx_vector *last = found.count ? &found.vectors[found.count - 1] : NULL;
        if (last && last->start + last->block == at)
            last->block++;
        else
            found.vectors[found.count++] = (rx_vector){at, 0, 1, 1};
    }
    found.clock_snapshot = found.count ? rx_clock_now() : NULL;
    return found;
}

/* The stores may have been made at any time between the fences. So they count as issued at the end
 * and complete at the start, which can only hide a race. */
void rx_stores_enter(rx_checked *window, rx_stores stores, rx_site site, bool real)
{
    rx_access_head head = rx_checked_access(window, window->win->rank, RX_STORE, site);
    head.epoch_kind = RX_IN_FENCE;
    head.completed = window->snapshot_time;
    if (real && stores.count)
        rx_shadow_add(rx_check.rank, &head, stores.clock_snapshot, stores.vectors, stores.count);
    rx_clock_snapshot_release(stores.clock_snapshot);
    free(stores.vectors);
}

void rx_stores_forget(rx_checked *window)
{
    used -= window->snapshot ? window->win->memory.exposed.size : 0;
    free(window->snapshot);
    window->snapshot = NULL;
}
