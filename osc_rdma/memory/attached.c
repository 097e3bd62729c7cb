#include "memory/attached.h"

#include <stdlib.h>

#include "host/device.h"
#include "memory/staging.h"

typedef struct journal_buffer {
    struct journal_buffer *older;
    rx_registration *registration;
    unsigned char *records;
} journal_buffer;

struct rx_attached {
    rx_mutex mutex; /* never held over a call that runs progress */
    rx_regions regions;
    rx_regions empty; /* regions of no bytes, entered as one: they can only be detached */
    rx_journal journal;
    journal_buffer *buffer; /* the journal's */
};

rx_status rx_attached_new(rx_memory *memory)
{
    memory->attached = calloc(1, sizeof *memory->attached);
    if (!memory->attached)
        return RX_ERR_MEMORY;
    memory->attached->regions.key_size = rx_key_room(memory->rma);
    memory->attached->journal.record_size = rx_journal_record_size(memory);
    memory->exposed.regions = &memory->attached->regions;
    memory->exposed.regions_mutex = &memory->attached->mutex;
    return RX_OK;
}

static void journal_buffer_delete(const rx_memory *memory, journal_buffer *buffer)
{
    rx_deregister(memory->rma, &buffer->registration);
    free(buffer->records);
    free(buffer);
}

void rx_attached_delete(rx_memory *memory)
{
    struct rx_attached *self = memory->attached;
    if (!self)
        return;
    while (self->regions.root) {
        rx_registration *registration = self->regions.root->registration;
        rx_deregister(memory->rma, &registration);
        rx_regions_remove(&self->regions, self->regions.root->base);
    }
    rx_regions_clear(&self->empty);
    for (journal_buffer *buffer = self->buffer, *older; buffer; buffer = older) {
        older = buffer->older;
        journal_buffer_delete(memory, buffer);
    }
    free(self);
    memory->attached = NULL;
}

static journal_buffer *journal_buffer_new(const rx_memory *memory, size_t slots)
{
    journal_buffer *buffer = calloc(1, sizeof *buffer);
    if (!buffer)
        return NULL;
    size_t size = rx_round_up(2 * slots * rx_journal_record_size(memory), RX_LARGEST_ALIGNMENT);
    buffer->records = aligned_alloc(RX_LARGEST_ALIGNMENT, size);
    if (buffer->records && !rx_register(memory->rma, rx_address(memset(buffer->records, 0, size)),
                                        size, RX_ALL_RIGHTS, &buffer->registration))
        return buffer;
    journal_buffer_delete(memory, buffer);
    return NULL;
}

static rx_journal_entry entry_of(const rx_region *region)
{
    return (rx_journal_entry){region->base, region->size, region->read_only, region->on_device};
}

static void publish_move(rx_memory *memory)
{
    const struct rx_attached *self = memory->attached;
    rx_journal_head *head = &memory->state->journal;
    head->stamp = self->journal.stamp - (UINT64_C(1) << RX_GENERATION_SHIFT);
    atomic_thread_fence(memory_order_seq_cst);
    head->address = rx_address(self->buffer->records);
    rx_pack_host_key(memory->rma, self->buffer->registration, head->key);
    head->stamp = self->journal.stamp;
}

static rx_status grow_journal(rx_memory *memory)
{
    struct rx_attached *self = memory->attached;
    journal_buffer *larger =
        journal_buffer_new(memory, rx_stamp_slots(rx_stamp_after_move(self->journal.stamp)));
    if (!larger)
        return RX_ERR_MEMORY;
    larger->older = self->buffer;
    self->buffer = larger;
    rx_journal_move(&self->journal, larger->records);
    publish_move(memory);
    return RX_OK;
}

static rx_status publish_attach(rx_memory *memory, rx_region *region)
{
    rx_journal *journal = &memory->attached->journal;
    RX_ASSERT(rx_mutex_is_held(&memory->attached->mutex));
    if (rx_journal_is_full(journal) && grow_journal(memory))
        return RX_ERR_MEMORY;
    region->slot = (uint32_t)rx_journal_attach(journal, entry_of(region), region->key);
    memory->state->journal.stamp = journal->stamp;
    return RX_OK;
}

/* Regions of no bytes have a table of their own, and are counted. Empty arrays often share an
 * address, with each other and with the next array. */
static rx_status add_empty(struct rx_attached *self, uint64_t base)
{
    rx_region *region = rx_regions_find(&self->empty, base);
    rx_status status = region ? RX_OK : rx_regions_insert(&self->empty, base, 1, &region);
    if (!status)
        region->copies++;
    return status;
}

static bool remove_empty(struct rx_attached *self, uint64_t base)
{
    rx_region *region = rx_regions_find(&self->empty, base);
    return region && (--region->copies || rx_regions_remove(&self->empty, base));
}

static rx_status add_region(rx_memory *memory, rx_journal_entry wanted,
                            rx_registration *registration)
{
    struct rx_attached *self = memory->attached;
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
        memory->exposed.indirect = rx_stage_apply;
    rx_pack_key(memory->rma, registration, region->key);
    status = publish_attach(memory, region);
    if (status)
        rx_regions_remove(&self->regions, wanted.base);
    return status;
}

rx_status rx_attached_add(rx_memory *memory, uint64_t base, uint64_t size)
{
    const rx_rma *rma = memory->rma;
    if (size >> 62 || base + size < base)
        return RX_ERR_ATTACH;
    bool on_device = size && rx_device_holds(base);
    if (on_device && rma && !memory->reaches_devices)
        return RX_ERR_TYPE;
    bool read_only = size && rma && !on_device && rx_memory_is_read_only(base);
    rx_registration *registration;
    rx_status status = rx_register_exposed(rma, base, size, read_only, &registration);
    if (status)
        return status;
    rx_mutex_enter(&memory->attached->mutex);
    status = add_region(memory, (rx_journal_entry){base, size, read_only, on_device}, registration);
    rx_mutex_leave(&memory->attached->mutex);
    if (status)
        rx_deregister(rma, &registration);
    return status;
}

/* Where an empty region and another start at one address, the empty one goes first: the other may
 * still be in use. */
rx_status rx_attached_remove(rx_memory *memory, uint64_t base, rx_registration **registration)
{
    struct rx_attached *self = memory->attached;
    rx_status status = RX_ERR_BASE;
    *registration = NULL;
    rx_mutex_enter(&self->mutex);
    const rx_region *region = rx_regions_find(&self->regions, base);
    if (remove_empty(self, base)) {
        status = RX_OK;
    } else if (region && region->base == base) {
        *registration = region->registration;
        rx_journal_detach(&self->journal, region->slot);
        memory->state->journal.stamp = self->journal.stamp;
        rx_regions_remove(&self->regions, base);
        status = RX_OK;
    }
    rx_mutex_leave(&self->mutex);
    return status;
}

void rx_attached_copy(rx_memory *memory, void *to, uint64_t address, uint64_t bytes)
{
    rx_mutex_enter(&memory->attached->mutex);
    memcpy(to, rx_pointer(address), bytes);
    rx_mutex_leave(&memory->attached->mutex);
}

void rx_attached_look_up(rx_memory *memory, uint64_t address, void *page, size_t capacity)
{
    uint64_t count = 0;
    memset(page, 0, capacity);
    rx_mutex_enter(&memory->attached->mutex);
    const rx_region *lower;
    for (size_t before = (capacity - sizeof count) / sizeof(rx_journal_entry) / 2;
         before && (lower = rx_regions_previous(&memory->attached->regions, address)); before--)
        address = lower->base;
    for (size_t used = sizeof count; used + sizeof(rx_journal_entry) <= capacity; count++) {
        const rx_region *region = rx_regions_next(&memory->attached->regions, address);
        if (!region)
            break;
        rx_journal_entry entry = entry_of(region);
        memcpy((char *)page + used, &entry, sizeof entry);
        used += sizeof entry;
        address = region->base + region->size;
    }
    rx_mutex_leave(&memory->attached->mutex);
    memcpy(page, &count, sizeof count);
}
