#include "net/ofi/ofi.h"

#include "host/device.h"
#include "host/log.h"
#include "net/ip/doorbell.h"
#include "net/ofi/peers.h"
#include "net/ofi/probe.h"
#include "net/ofi/provider.h"
#include "net/ofi/put.h"
#include "net/ofi/rma.h"
#include "net/ofi/send.h"
#include "net/pml/pml.h"
#include "net/startup.h"
#include "net/ucx_hooks.h"

static struct {
    rx_startup startup;
    _Atomic rx_ofi_settings settings;
    struct fi_info *info; /* while it runs */
    rx_rma *rma;
} ofi;

void rx_ofi_configure(rx_ofi_settings settings)
{
    ofi.settings = settings;
}

/* Returns whether the thread may sleep. If the provider has no descriptor, the doorbell and the
 * thread's ticks wake it. */
static bool prepare(void)
{
    if (!rx_network_try(&rx_ofi.lock))
        return false;
    rx_ofi_replenish();
    bool ready = !rx_ofi_port_poll(&rx_ofi.port) && rx_ofi_port_may_sleep(&rx_ofi.port);
    rx_network_leave(&rx_ofi.lock);
    return ready;
}

static void stop(void)
{
    rx_ofi_stop_receiving();
    rx_ofi_deregister(&rx_ofi.everything);
    rx_ofi_port_close(&rx_ofi.port);
    rx_ofi_forget_receives();
    rx_address_table_forget(&rx_ofi.address_table);
    rx_fabric.fi_freeinfo(ofi.info);
    ofi.info = NULL;
    ofi.rma = NULL;
}

/* Atomics that will not be used are not asked for, since ofi_rxm gives up the order of its other
 * operations for them. */
static int open_port(rx_offload *offload, bool devices)
{
    const uint64_t wanted = FI_RMA | (devices ? FI_HMEM : 0);
    ofi.info = rx_ofi_find_provider(wanted | FI_ATOMIC);
    if (ofi.info && !*offload)
        *offload = rx_ofi_probe(ofi.info);
    if (ofi.info && *offload != RX_OFFLOAD_ATOMICS && ofi.info->caps & FI_ATOMIC) {
        rx_fabric.fi_freeinfo(ofi.info);
        ofi.info = rx_ofi_find_provider(wanted);
    }
    int code = ofi.info ? rx_ofi_port_open(&rx_ofi.port, ofi.info) : -FI_ENODATA;
    return code ? code : rx_ofi_start_receiving();
}

static bool start(void)
{
    rx_ofi_settings settings = ofi.settings;
    const char *cause = "libfabric.so.1 cannot be loaded";
    if (rx_fabric_find()) {
        rx_ucx_hooks_follow();
        int code = open_port(&settings.offload, rx_devices && settings.tries_devices);
        if (!code) {
            ofi.rma = rx_ofi_describe(settings.offload);
            if (!ofi.rma)
                rx_ofi_accept_puts();
            rx_sources_add((rx_source){rx_ofi.port.descriptor, rx_ofi_progress, prepare});
            return true;
        }
        stop();
        cause = rx_fabric.fi_strerror(-code);
    }
    rx_say("cannot open an endpoint of its own on the MTL's provider (%s), so btl/ofi or the PML "
           "carries all operations between nodes. Check the FI_ variables, and the limit on locked "
           "memory (ulimit -l). \"--mca osc_rdmax_libfabric false\" does without it.",
           cause);
    return false;
}

static bool serves(ompi_group_t *group)
{
    const rx_ofi_settings settings = ofi.settings;
    return settings.is_allowed &&
           (settings.is_named || (rx_pml_is_ofi() && ompi_group_have_remote_peers(group))) &&
           rx_startup_try(&ofi.startup, start);
}

rx_rma *rx_ofi_find_rma(ompi_group_t *group)
{
    return serves(group) ? ofi.rma : NULL;
}

/* With automatic progress, whatever a provider emulates is done by threads of its own. */
bool rx_ofi_emulates_atomics(struct fi_info *info)
{
    rx_ofi_settings settings = ofi.settings;
    if (!settings.offload && info->domain_attr->data_progress != FI_PROGRESS_AUTO &&
        rx_fabric_find())
        settings.offload = rx_ofi_probe(info);
    return settings.offload && settings.offload != RX_OFFLOAD_ATOMICS;
}

void rx_ofi_forget(void)
{
    if (rx_startup_reset(&ofi.startup))
        stop();
}

static size_t write_address_record(void *address_record)
{
    rx_ofi_address own = {.put_key = rx_ofi.everything.key.key};
    memcpy(own.name, rx_ofi.port.name, sizeof own.name);
    return rx_doorbell_write_address(address_record, &own,
                                     offsetof(rx_ofi_address, name) + rx_ofi.port.name_length);
}

const rx_carrier rx_ofi_carrier = {
    .name = "libfabric",
    .ends_with_window = true,
    .reaches = serves,
    .address_table = &rx_ofi.address_table,
    .address = write_address_record,
    .listen = rx_ofi_listen,
    .connect = rx_ofi_connect,
    .send = rx_ofi_send,
    .can_put = rx_ofi_can_put,
    .put = rx_ofi_put,
};
