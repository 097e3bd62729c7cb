#include "memory/attached.h"

#include <stdlib.h>

#include "host/device.h"
#include "memory/staging.h"

enum {
    FIRST_ENTRIES = 64,
    MOST_ENTRIES = 1 << 22 /* for the sake of a slow reader */
};

typedef struct journal_buffer {
    struct journal_buffer *older;
    rx_registration *registration;
    unsigned char *entries;
    size_t capacity;
} journal_buffer;

struct rx_attached {
    rx_mutex mutex; /* never held over a call that runs progress */
    rx_regions regions;
    rx_regions empty; /* regions of no bytes, entered as one: they can only be detached */
    journal_buffer *journal;
    uint64_t outrun; /* the state's count at the last rewrite */
};

rx_status rx_attached_new(rx_memory *memory)
{
    memory->attached = calloc(1, sizeof *memory->attached);
    if (!memory->attached)
        return RX_ERR_MEMORY;
    memory->attached->regions.key_size = rx_key_room(memory->rma);
    memory->exposed.regions = &memory->attached->regions;
    memory->exposed.regions_mutex = &memory->attached->mutex;
    return RX_OK;
}

static void journal_buffer_delete(const rx_memory *memory, journal_buffer *journal)
{
    rx_deregister(memory->rma, &journal->registration);
    free(journal->entries);
    free(journal);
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
    for (journal_buffer *journal = self->journal, *older; journal; journal = older) {
        older = journal->older;
        journal_buffer_delete(memory, journal);
    }
    free(self);
    memory->attached = NULL;
}

static journal_buffer *journal_buffer_new(const rx_memory *memory, size_t capacity)
{
    journal_buffer *journal = calloc(1, sizeof *journal);
    if (!journal)
        return NULL;
    size_t size = rx_round_up(capacity * rx_journal_entry_size(memory), RX_LARGEST_ALIGNMENT);
    journal->capacity = capacity;
    journal->entries = aligned_alloc(RX_LARGEST_ALIGNMENT, size);
    if (journal->entries && !rx_register(memory->rma, rx_address(journal->entries), size,
                                         RX_ALL_RIGHTS, &journal->registration))
        return journal;
    journal_buffer_delete(memory, journal);
    return NULL;
}

static rx_journal_entry entry_of(const rx_region *region)
{
    return (rx_journal_entry){region->base, region->size, region->read_only, region->on_device};
}

/* With no region, the entry is a detach. */
static void write_entry(const rx_memory *memory, size_t index, uint64_t base,
                        const rx_region *region)
{
    RX_ASSERT(index < memory->attached->journal->capacity);
    unsigned char *place =
        memory->attached->journal->entries + index * rx_journal_entry_size(memory);
    rx_journal_entry entry = region ? entry_of(region) : (rx_journal_entry){.base = base};
    memset(place, 0, rx_journal_entry_size(memory));
    memcpy(place, &entry, sizeof entry);
    if (region)
        memcpy(place + sizeof entry, region->key, rx_key_room(memory->rma));
}

/* Starts a new generation, in a larger buffer if the regions would fill half of this one. */
static rx_status rewrite(rx_memory *memory)
{
    struct rx_attached *self = memory->attached;
    size_t capacity = self->journal ? self->journal->capacity : 0, length = 0;
    uint64_t outrun = memory->state->outrun;
    if (2 * self->regions.count >= capacity ||
        (outrun != self->outrun && capacity < MOST_ENTRIES)) {
        self->outrun = outrun;
        journal_buffer *larger =
            journal_buffer_new(memory, capacity ? 2 * capacity : FIRST_ENTRIES);
        if (larger) {
            larger->older = self->journal;
            self->journal = larger;
        } else if (self->regions.count > capacity || !self->journal) {
            return RX_ERR_MEMORY;
        }
    }

    rx_journal_head *head = &memory->state->journal;
    uint64_t generation = rx_stamp_generation(head->stamp);
    RX_ASSERT(generation % 2 == 0 && rx_mutex_is_held(&self->mutex));
    head->stamp = rx_stamp(generation + 1, 0);
    atomic_thread_fence(memory_order_seq_cst);
    head->address = rx_address(self->journal->entries);
    rx_pack_key(memory->rma, self->journal->registration, head->key);
    for (const rx_region *region = rx_regions_next(&self->regions, 0); region;
         region = rx_regions_next(&self->regions, region->base + region->size))
        write_entry(memory, length++, region->base, region);
    head->stamp = rx_stamp(generation + 2, length);
    return RX_OK;
}

/* Records a change that the table already shows. A detach always finds room. */
static rx_status publish(rx_memory *memory, uint64_t base, const rx_region *region)
{
    uint64_t stamp = memory->state->journal.stamp;
    if (!memory->attached->journal || rx_stamp_length(stamp) == memory->attached->journal->capacity)
        return rewrite(memory);
    write_entry(memory, rx_stamp_length(stamp), base, region);
    memory->state->journal.stamp = stamp + 1;
    return RX_OK;
}

/* Empty arrays often share an address, with each other and with the next array. */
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
    status = publish(memory, wanted.base, region);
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
        rx_regions_remove(&self->regions, base);
        status = publish(memory, base, NULL);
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
