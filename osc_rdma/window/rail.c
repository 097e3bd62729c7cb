#include "window/rail.h"

#include <string.h>

rx_word rx_registrations, rx_deregistrations;

static rx_rail rails[RX_MAX_RAILS];
static rx_mutex mutex;

static rx_rail describe(rx_btl *btl, int index)
{
    rx_rail rail = {.btl = btl, .index = index};
    rail.handle_size = btl->btl_register_mem ? btl->btl_registration_handle_size : 0;
    /* What a put cannot reach goes by 64-bit atomics, and no word may be written both ways. */
    rail.put_unit = btl->btl_put_alignment > 1 ? rx_max(btl->btl_put_alignment, 8) : 1;
    rail.get_unit = rx_max(btl->btl_get_alignment, 1);
    rail.put_limit = rx_round_down(btl->btl_put_limit, rail.put_unit);
    rail.get_limit = rx_round_down(btl->btl_get_limit, rail.get_unit);
    return rail;
}

rx_rail *rx_rail_for(rx_btl *btl)
{
    rx_rail *found = NULL;
    rx_mutex_enter(&mutex);
    for (int i = 0; i < RX_MAX_RAILS && !found; i++) {
        if (!rails[i].btl)
            rails[i] = describe(btl, i);
        if (rails[i].btl == btl)
            found = &rails[i];
    }
    rx_mutex_leave(&mutex);
    return found;
}

rx_rail *rx_rail_at(int index)
{
    return index >= 0 && index < RX_MAX_RAILS && rails[index].btl ? &rails[index] : NULL;
}

void rx_rails_forget(void)
{
    memset(rails, 0, sizeof rails);
}

rx_status rx_rail_register(const rx_rail *rail, uint64_t address, uint64_t size, uint32_t access,
                           rx_handle **handle)
{
    *handle = NULL;
    if (!rx_rail_registers(rail) || size == 0)
        return RX_OK;
    uint64_t unit = rx_max(rail->put_unit, rail->get_unit);
    uint64_t start = rx_round_down(address, unit), end = rx_round_up(address + size, unit);
    rx_endpoint *any = MCA_BTL_ENDPOINT_ANY; // NOLINT(performance-no-int-to-ptr)
    *handle = rail->btl->btl_register_mem(rail->btl, any, rx_pointer(start), end - start, access);
    if (!*handle)
        return RX_ERR_MEMORY;
    rx_count(&rx_registrations, 1);
    return RX_OK;
}

rx_status rx_rail_expose(const rx_rail *rail, uint64_t address, uint64_t size, bool read_only,
                         rx_handle **handle)
{
    rx_status status = rx_rail_register(rail, address, size, MCA_BTL_REG_FLAG_ACCESS_ANY, handle);
    if (status && read_only)
        status = rx_rail_register(rail, address, size, MCA_BTL_REG_FLAG_REMOTE_READ, handle);
    return status;
}

void rx_rail_deregister(const rx_rail *rail, rx_handle **handle)
{
    if (!*handle)
        return;
    rail->btl->btl_deregister_mem(rail->btl, *handle);
    rx_count(&rx_deregistrations, 1);
    *handle = NULL;
}

void rx_rail_export(const rx_rail *rail, const rx_handle *handle, void *bytes)
{
    if (handle)
        memcpy(bytes, handle, rail->handle_size);
}
