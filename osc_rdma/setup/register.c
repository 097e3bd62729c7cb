#include "setup/register.h"

#include <inttypes.h>
#include <stdio.h>

#include "host/device.h"

void rx_register_failed(rx_setup *self, const char *what)
{
    static _Atomic bool warned;
    const char *network = self->win->memory.rma->title;
    if (!rx_setup_allows(self, RX_MESSAGE) || !(self->flags & RX_FLAG_UNNAMED)) {
        rx_setup_fail(self, RX_ERR_MEMORY,
                      "%s cannot register %s. Raise the limit on locked memory (ulimit -l), or "
                      "unset osc_rdmax_btls and osc_rdmax_routes so that messages may serve.",
                      network, what);
        return;
    }
    self->registration_failed = true;
    if (!atomic_exchange(&warned, true))
        rx_say("%s cannot register %s, so the window uses messages, which is slower. Unless the "
               "memory is read-only, raise the limit on locked memory (ulimit -l).",
               network, what);
}

static void register_range(rx_setup *self, uint64_t address, uint64_t size, bool read_only,
                           rx_registration **registration)
{
    if (!rx_register_exposed(self->win->memory.rma, address, size, read_only, registration))
        return;
    char what[32];
    (void)snprintf(what, sizeof what, "%" PRIu64 " bytes", size);
    rx_register_failed(self, what);
}

/* A BTL may claim device memory and still fail to register it. A dynamic window has none yet, and
 * tries a sample. */
static bool register_device_memory(const rx_setup *self)
{
    rx_window *win = self->win;
    const rx_rma *rma = win->memory.rma;
    if (self->own.on_device)
        return !rx_register(rma, win->memory.exposed.base, win->memory.exposed.size, RX_ALL_RIGHTS,
                            &win->memory.data_registration);
    uint64_t sample = rx_device_allocate(rx_page_size());
    if (!sample)
        return true;
    rx_registration *registration;
    bool works = !rx_register(rma, sample, rx_page_size(), RX_ALL_RIGHTS, &registration);
    rx_deregister(rma, &registration);
    rx_device_free(sample);
    return works;
}

static void warn_of_staging(const rx_rma *rma)
{
    static _Atomic bool warned;
    if (!atomic_exchange(&warned, true))
        rx_say("%s cannot register device memory, so it is staged through host memory, which "
               "is slower. Set osc_rdmax_disable_hmem to skip the attempt.",
               rma->title);
}

/* The local leader registers the node's state, once. Each rank registers its own data, so that
 * transfers do not all pass through the leader. */
bool rx_register_window(rx_setup *self, unsigned char *keys)
{
    rx_window *win = self->win;
    bool devices = !(self->setup_infos[win->local_rank].flags & RX_FLAG_HOST_ONLY);
    if (devices && win->memory.rma && !register_device_memory(self)) {
        warn_of_staging(win->memory.rma);
        return false;
    }
    bool *read_only = &self->own.read_only;
    *read_only = win->memory.rma && !devices && win->flavor == MPI_WIN_FLAVOR_CREATE &&
                 win->memory.exposed.size && rx_memory_is_read_only(win->memory.exposed.base);
    if (!devices)
        register_range(self, win->memory.exposed.base, win->memory.exposed.size, *read_only,
                       &win->memory.data_registration);
    if (rx_setup_leads(self))
        register_range(self, rx_address(win->memory.segment.memory), rx_setup_state_bytes(self),
                       false, &win->memory.state_registration);
    rx_pack_key(win->memory.rma, win->memory.data_registration, keys);
    rx_pack_key(win->memory.rma, win->memory.state_registration,
                keys + rx_key_room(win->memory.rma));
    return true;
}
