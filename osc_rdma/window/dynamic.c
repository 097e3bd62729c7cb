#include "window/dynamic.h"

#include <stdlib.h>

#include "host/device.h"
#include "window/staging.h"

enum {
    FIRST_ENTRIES = 64,
    MOST_ENTRIES = 1 << 22 /* for the sake of a slow reader */
};

typedef struct volume {
    struct volume *older;
    rx_handle *registration;
    unsigned char *entries;
    size_t capacity;
} volume;

struct rx_dynamic {
    rx_mutex mutex; /* never held over a call that runs progress */
    rx_regions regions;
    rx_regions empty; /* regions of no bytes, entered as one: they can only be detached */
    volume *journal;
    uint64_t outrun; /* the state's count at the last rewrite */
};

rx_status rx_dynamic_new(rx_window *win)
{
    win->dynamic = calloc(1, sizeof *win->dynamic);
    if (!win->dynamic)
        return RX_ERR_MEMORY;
    win->dynamic->regions.handle_size = rx_window_handle_size(win);
    win->exposed.regions = &win->dynamic->regions;
    win->exposed.regions_mutex = &win->dynamic->mutex;
    return RX_OK;
}

static void volume_delete(const rx_window *win, volume *journal)
{
    rx_rail_deregister(win->plan.rail, &journal->registration);
    free(journal->entries);
    free(journal);
}

void rx_dynamic_delete(rx_window *win)
{
    struct rx_dynamic *self = win->dynamic;
    if (!self)
        return;
    while (self->regions.root) {
        rx_handle *registration = self->regions.root->registration;
        rx_rail_deregister(win->plan.rail, &registration);
        rx_regions_remove(&self->regions, self->regions.root->base);
    }
    rx_regions_clear(&self->empty);
    for (volume *journal = self->journal, *older; journal; journal = older) {
        older = journal->older;
        volume_delete(win, journal);
    }
    free(self);
    win->dynamic = NULL;
}

static volume *volume_new(const rx_window *win, size_t capacity)
{
    volume *journal = calloc(1, sizeof *journal);
    if (!journal)
        return NULL;
    size_t size = rx_round_up(capacity * rx_journal_entry_size(win), RX_BTL_LARGEST_ALIGNMENT);
    journal->capacity = capacity;
    journal->entries = aligned_alloc(RX_BTL_LARGEST_ALIGNMENT, size);
    if (journal->entries && !rx_rail_register(win->plan.rail, rx_address(journal->entries), size,
                                              MCA_BTL_REG_FLAG_ACCESS_ANY, &journal->registration))
        return journal;
    volume_delete(win, journal);
    return NULL;
}

static rx_journal_entry entry_of(const rx_region *region)
{
    return (rx_journal_entry){region->base, region->size, region->read_only, region->on_device};
}

/* With no region, the entry is a detach. */
static void write_entry(const rx_window *win, size_t index, uint64_t base, const rx_region *region)
{
    unsigned char *place = win->dynamic->journal->entries + index * rx_journal_entry_size(win);
    rx_journal_entry entry = region ? entry_of(region) : (rx_journal_entry){.base = base};
    memset(place, 0, rx_journal_entry_size(win));
    memcpy(place, &entry, sizeof entry);
    if (region)
        memcpy(place + sizeof entry, region->handle, rx_window_handle_size(win));
}

/* Starts a new edition, in a larger volume if the regions would fill half of this one. */
static rx_status rewrite(rx_window *win)
{
    struct rx_dynamic *self = win->dynamic;
    size_t capacity = self->journal ? self->journal->capacity : 0, length = 0;
    uint64_t outrun = win->state->outrun;
    if (2 * self->regions.count >= capacity ||
        (outrun != self->outrun && capacity < MOST_ENTRIES)) {
        self->outrun = outrun;
        volume *larger = volume_new(win, capacity ? 2 * capacity : FIRST_ENTRIES);
        if (larger) {
            larger->older = self->journal;
            self->journal = larger;
        } else if (self->regions.count > capacity || !self->journal) {
            return RX_ERR_MEMORY;
        }
    }

    rx_journal_head *head = &win->state->journal;
    uint64_t edition = rx_stamp_edition(head->stamp);
    head->stamp = rx_stamp(edition + 1, 0);
    atomic_thread_fence(memory_order_seq_cst);
    head->address = rx_address(self->journal->entries);
    rx_rail_export(win->plan.rail, self->journal->registration, head->handle);
    for (const rx_region *region = rx_regions_next(&self->regions, 0); region;
         region = rx_regions_next(&self->regions, region->base + region->size))
        write_entry(win, length++, region->base, region);
    head->stamp = rx_stamp(edition + 2, length);
    return RX_OK;
}

/* Records a change that the table already shows. A detach always finds room. */
static rx_status publish(rx_window *win, uint64_t base, const rx_region *region)
{
    uint64_t stamp = win->state->journal.stamp;
    if (!win->dynamic->journal || rx_stamp_length(stamp) == win->dynamic->journal->capacity)
        return rewrite(win);
    write_entry(win, rx_stamp_length(stamp), base, region);
    win->state->journal.stamp = stamp + 1;
    return RX_OK;
}

/* Empty arrays often share an address, with each other and with the next array. */
static rx_status add_empty(struct rx_dynamic *self, uint64_t base)
{
    rx_region *region = rx_regions_find(&self->empty, base);
    rx_status status = region ? RX_OK : rx_regions_insert(&self->empty, base, 1, &region);
    if (!status)
        region->copies++;
    return status;
}

static bool remove_empty(struct rx_dynamic *self, uint64_t base)
{
    rx_region *region = rx_regions_find(&self->empty, base);
    return region && (--region->copies || rx_regions_remove(&self->empty, base));
}

static rx_status add_region(rx_window *win, rx_journal_entry wanted, rx_handle *registration)
{
    struct rx_dynamic *self = win->dynamic;
    rx_region *region;
    if (wanted.size == 0)
        return add_empty(self, wanted.base);
    rx_status status = rx_regions_insert(&self->regions, wanted.base, wanted.size, &region);
    if (status)
        return status;
    region->registration = registration;
    region->read_only = wanted.read_only;
    region->on_device = wanted.on_device;
    if (region->on_device)
        win->exposed.indirect = rx_stage_apply;
    rx_rail_export(win->plan.rail, registration, region->handle);
    status = publish(win, wanted.base, region);
    if (status)
        rx_regions_remove(&self->regions, wanted.base);
    return status;
}

rx_status rx_dynamic_attach(rx_window *win, uint64_t base, uint64_t size)
{
    const rx_rail *rail = win->plan.rail;
    if (size >> 62 || base + size < base)
        return RX_ERR_ATTACH;
    bool on_device = size && rx_device_holds(base);
    if (on_device && rail && !win->plan.reaches_devices)
        return RX_ERR_TYPE;
    bool read_only = size && rail && !on_device && rx_memory_is_read_only(base);
    rx_handle *registration;
    rx_status status = rx_rail_expose(rail, base, size, read_only, &registration);
    if (status)
        return status;
    rx_mutex_enter(&win->dynamic->mutex);
    status = add_region(win, (rx_journal_entry){base, size, read_only, on_device}, registration);
    rx_mutex_leave(&win->dynamic->mutex);
    if (status)
        rx_rail_deregister(rail, &registration);
    return status;
}

/* Where an empty region and another start at one address, the empty one goes first: the other may
 * still be in use. */
rx_status rx_dynamic_detach(rx_window *win, uint64_t base, rx_handle **registration)
{
    struct rx_dynamic *self = win->dynamic;
    rx_status status = RX_ERR_BASE;
    *registration = NULL;
    rx_mutex_enter(&self->mutex);
    const rx_region *region = rx_regions_find(&self->regions, base);
    if (remove_empty(self, base)) {
        status = RX_OK;
    } else if (region && region->base == base) {
        *registration = region->registration;
        rx_regions_remove(&self->regions, base);
        status = publish(win, base, NULL);
    }
    rx_mutex_leave(&self->mutex);
    return status;
}

void rx_dynamic_copy(rx_window *win, void *to, uint64_t address, uint64_t bytes)
{
    rx_mutex_enter(&win->dynamic->mutex);
    memcpy(to, rx_pointer(address), bytes);
    rx_mutex_leave(&win->dynamic->mutex);
}

void rx_dynamic_look_up(rx_window *win, uint64_t address, void *page, size_t capacity)
{
    uint64_t count = 0;
    memset(page, 0, capacity);
    rx_mutex_enter(&win->dynamic->mutex);
    for (size_t used = sizeof count; used + sizeof(rx_journal_entry) <= capacity; count++) {
        const rx_region *region = rx_regions_next(&win->dynamic->regions, address);
        if (!region)
            break;
        rx_journal_entry entry = entry_of(region);
        memcpy((char *)page + used, &entry, sizeof entry);
        used += sizeof entry;
        address = region->base + region->size;
    }
    rx_mutex_leave(&win->dynamic->mutex);
    memcpy(page, &count, sizeof count);
}
