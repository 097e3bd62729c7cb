#include "window/dynamic.h"

#include <stdlib.h>

#include "host/device.h"
#include "window/staging.h"

enum {
    FIRST_ENTRIES = 64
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

/* With no region, the entry is a detach. */
static void write_entry(const rx_window *win, size_t index, uint64_t base, const rx_region *region)
{
    unsigned char *place = win->dynamic->journal->entries + index * rx_journal_entry_size(win);
    rx_journal_entry entry = {base, region ? region->size : 0, region && region->on_device};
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
    if (2 * self->regions.count >= capacity) {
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

static rx_status add_region(rx_window *win, uint64_t base, uint64_t size, rx_handle *registration)
{
    struct rx_dynamic *self = win->dynamic;
    rx_region *region;
    if (size == 0)
        return rx_regions_insert(&self->empty, base, 1, &region);
    rx_status status = rx_regions_insert(&self->regions, base, size, &region);
    if (status)
        return status;
    region->registration = registration;
    region->on_device = rx_device_holds(base);
    if (region->on_device)
        win->exposed.indirect = rx_stage_apply;
    rx_rail_export(win->plan.rail, registration, region->handle);
    status = publish(win, base, region);
    if (status)
        rx_regions_remove(&self->regions, base);
    return status;
}

rx_status rx_dynamic_attach(rx_window *win, uint64_t base, uint64_t size)
{
    if (size > INT64_MAX || base + size < base)
        return RX_ERR_ATTACH;
    if (size && win->plan.rail && !win->plan.devices && rx_device_holds(base))
        return RX_ERR_TYPE;
    rx_handle *registration;
    rx_status status =
        rx_rail_register(win->plan.rail, base, size, MCA_BTL_REG_FLAG_ACCESS_ANY, &registration);
    if (status)
        return status;
    rx_lock(&win->dynamic->mutex);
    status = add_region(win, base, size, registration);
    rx_unlock(&win->dynamic->mutex);
    if (status)
        rx_rail_deregister(win->plan.rail, &registration);
    return status;
}

rx_status rx_dynamic_detach(rx_window *win, uint64_t base, rx_handle **registration)
{
    struct rx_dynamic *self = win->dynamic;
    rx_status status = RX_OK;
    *registration = NULL;
    rx_lock(&self->mutex);
    const rx_region *region = rx_regions_find(&self->regions, base);
    if (region && region->base == base) {
        *registration = region->registration;
        rx_regions_remove(&self->regions, base);
        status = publish(win, base, NULL);
    } else if (!rx_regions_remove(&self->empty, base)) {
        status = RX_ERR_BASE;
    }
    rx_unlock(&self->mutex);
    return status;
}

void rx_dynamic_read(rx_window *win, uint64_t reader_stamp, void *page, size_t capacity)
{
    size_t entry_size = rx_journal_entry_size(win);
    memset(page, 0, capacity);
    rx_lock(&win->dynamic->mutex);
    rx_journal_page header =
        rx_journal_page_for(win, win->state->journal.stamp, reader_stamp, capacity);
    if (header.count)
        memcpy((char *)page + sizeof header,
               win->dynamic->journal->entries + header.first * entry_size,
               header.count * entry_size);
    rx_unlock(&win->dynamic->mutex);
    memcpy(page, &header, sizeof header);
}
