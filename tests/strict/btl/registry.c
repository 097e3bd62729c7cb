/* Registrations, exact to the byte, and the checks of every access against them.
 *
 * The state here is private to the process and covered by its own card's lock. */
#include "strict.h"

#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* A released slot rests behind this many others, so that a stale pointer to it is still caught. */
enum {
    QUARANTINE = 256
};

struct mca_btl_base_registration_handle_t {
    unsigned char bytes[MCA_BTL_REG_HANDLE_MAX_SIZE];
};

static mca_btl_base_registration_handle_t handles[STRICT_SLOTS];
static uint32_t next_released[STRICT_SLOTS];
static uint32_t oldest_released, newest_released, released, slots_used;
static uint64_t last_key;

static unsigned char filler(uint64_t key, size_t position)
{
    return (unsigned char)(1 + (key + position) % 255);
}

static bool take_slot(uint32_t *slot)
{
    if (released > QUARANTINE) {
        *slot = oldest_released;
        oldest_released = next_released[*slot];
        released--;
        return true;
    }
    if (slots_used == STRICT_SLOTS)
        return false;
    *slot = slots_used++;
    return true;
}

static void release_slot(uint32_t slot)
{
    if (released++ == 0)
        oldest_released = slot;
    else
        next_released[newest_released] = slot;
    newest_released = slot;
}

static bool is_mapped(void *base, size_t size)
{
    size_t into_page = (uintptr_t)base % (size_t)getpagesize();
    return size > 0 && msync((char *)base - into_page, size + into_page, MS_ASYNC) == 0;
}

mca_btl_base_registration_handle_t *strict_register(mca_btl_base_module_t *btl,
                                                    struct mca_btl_base_endpoint_t *endpoint,
                                                    void *base, size_t size, uint32_t access)
{
    (void)btl;
    if (endpoint != MCA_BTL_ENDPOINT_ANY && !strict_endpoint_exists(endpoint))
        strict_abort("registration for %s endpoint", endpoint ? "a foreign" : "a NULL");
    uint64_t distance;
    if (strict_registration_fails() || !is_mapped(base, size) ||
        !strict_device_admits(base, &distance))
        return NULL;

    struct strict_card *card = strict_self.card;
    struct strict_ticket ticket = {.pid = strict_self.pid};
    mca_btl_base_registration_handle_t *handle = NULL;
    pthread_mutex_lock(&card->lock);
    if (take_slot(&ticket.slot)) {
        ticket.key = ++last_key;
        card->slots[ticket.slot] =
            (struct strict_slot){ticket.key, (uintptr_t)base, size, distance, access};
        handle = &handles[ticket.slot];
        memcpy(handle->bytes, &ticket, sizeof ticket);
        for (size_t i = sizeof ticket; i < strict_traits.handle_size; i++)
            handle->bytes[i] = filler(ticket.key, i);
    }
    pthread_mutex_unlock(&card->lock);
    return handle;
}

int strict_deregister(mca_btl_base_module_t *btl, mca_btl_base_registration_handle_t *handle)
{
    (void)btl;
    struct strict_ticket ticket = strict_local_ticket(handle);
    struct strict_card *card = strict_self.card;
    pthread_mutex_lock(&card->lock);
    bool live = card->slots[ticket.slot].key == ticket.key;
    if (live) {
        card->slots[ticket.slot].key = 0;
        release_slot(ticket.slot);
    }
    pthread_mutex_unlock(&card->lock);
    if (!live)
        strict_abort("a registration was released twice");
    return OPAL_SUCCESS;
}

struct strict_ticket strict_local_ticket(const mca_btl_base_registration_handle_t *handle)
{
    uintptr_t offset = (uintptr_t)handle - (uintptr_t)handles;
    if (offset >= sizeof handles || offset % sizeof *handle != 0)
        strict_abort("local handle %p is no pointer from btl_register_mem", (const void *)handle);
    return strict_remote_ticket(handle);
}

struct strict_ticket strict_remote_ticket(const mca_btl_base_registration_handle_t *handle)
{
    const unsigned char *bytes = (const unsigned char *)handle;
    struct strict_ticket ticket;
    memcpy(&ticket, bytes, sizeof ticket);
    bool whole = ticket.key != 0 && ticket.slot < STRICT_SLOTS;
    for (size_t i = sizeof ticket; whole && i < strict_traits.handle_size; i++)
        whole = bytes[i] == filler(ticket.key, i);
    if (!whole)
        strict_abort("a handle is damaged, or was never filled in");
    return ticket;
}

static const char *objection(const struct strict_slot *slot, uint64_t key, uint64_t address,
                             size_t size, uint32_t access)
{
    if (slot->key != key)
        return "has a stale handle";
    if (address < slot->base || size > slot->size || address - slot->base > slot->size - size)
        return "is outside its registration";
    if ((slot->access & access) != access)
        return "lacks the access right";
    return NULL;
}

static void lock_and_check(const struct strict_op *op, bool remote, uint32_t access)
{
    const struct mca_btl_base_endpoint_t *owner = remote ? op->endpoint : &strict_self;
    const struct strict_ticket *ticket = remote ? &op->remote_ticket : &op->local_ticket;
    uint64_t address = remote ? op->remote : (uintptr_t)op->local;
    pthread_mutex_lock(&owner->card->lock);
    if (!ticket->key)
        return;
    struct strict_slot slot = owner->card->slots[ticket->slot];
    const char *why = ticket->pid == owner->pid
                          ? objection(&slot, ticket->key, address, op->size, access)
                          : "has another process's handle";
    if (!why)
        return;
    pthread_mutex_unlock(&owner->card->lock);
    strict_abort("%s: the %s side %s: %zu bytes at %#" PRIx64 ", slot of %" PRIu64
                 " bytes at %#" PRIx64,
                 strict_kind_names[op->kind], remote ? "remote" : "local", why, op->size, address,
                 slot.size, slot.base);
}

void strict_check_local(const struct strict_op *op)
{
    if (!op->local_ticket.key)
        return;
    lock_and_check(op, false, op->kind == STRICT_PUT ? 0 : MCA_BTL_REG_FLAG_LOCAL_WRITE);
    pthread_mutex_unlock(&strict_self.card->lock);
}

void strict_lock_remote(const struct strict_op *op)
{
    lock_and_check(op, true,
                   op->kind == STRICT_PUT   ? MCA_BTL_REG_FLAG_REMOTE_WRITE
                   : op->kind == STRICT_GET ? MCA_BTL_REG_FLAG_REMOTE_READ
                                            : MCA_BTL_REG_FLAG_REMOTE_ATOMIC);
}

void strict_check_leaks(void)
{
    for (uint32_t i = 0; i < slots_used; i++) {
        const struct strict_slot *slot = &strict_self.card->slots[i];
        if (slot->key)
            strict_abort("%u registrations leaked, the first of %" PRIu64 " bytes at %#" PRIx64,
                         slots_used - released, slot->size, slot->base);
    }
}
