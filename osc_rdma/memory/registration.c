#include "memory/registration.h"

#include <string.h>

rx_word rx_registrations, rx_deregistrations;

rx_status rx_register(const rx_rma *rma, uint64_t address, uint64_t size, unsigned rights,
                      rx_registration **registration)
{
    *registration = NULL;
    if (!rx_rma_registers(rma) || size == 0)
        return RX_OK;
    uint64_t unit = rx_max(rma->can.put_unit, rma->can.get_unit);
    uint64_t start = rx_round_down(address, unit), end = rx_round_up(address + size, unit);
    *registration = rma->ops->register_memory(rma, rx_pointer(start), end - start, rights);
    if (!*registration)
        return RX_ERR_MEMORY;
    rx_count(&rx_registrations, 1);
    return RX_OK;
}

rx_status rx_register_exposed(const rx_rma *rma, uint64_t address, uint64_t size, bool read_only,
                              rx_registration **registration)
{
    rx_status status = rx_register(rma, address, size, RX_ALL_RIGHTS, registration);
    if (status && read_only)
        status = rx_register(rma, address, size, RX_REMOTE_READ, registration);
    return status;
}

void rx_deregister(const rx_rma *rma, rx_registration **registration)
{
    if (!*registration)
        return;
    rma->ops->deregister(rma, *registration);
    rx_count(&rx_deregistrations, 1);
    *registration = NULL;
}

void rx_pack_key(const rx_rma *rma, const rx_registration *registration, void *key)
{
    if (registration)
        rma->ops->pack_key(rma, registration, key);
}

void rx_pack_host_key(const rx_rma *rma, const rx_registration *registration, void *key)
{
    _Alignas(uint64_t) unsigned char whole[RX_LARGEST_KEY] = {0};
    rx_pack_key(rma, registration, whole);
    memcpy(key, whole, rx_host_key_room(rma));
}
