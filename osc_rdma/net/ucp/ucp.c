#include "net/ucp/ucp.h"

#include "host/log.h"
#include "net/pml/pml.h"
#include "net/startup.h"
#include "net/ucp/peers.h"
#include "net/ucp/probe.h"
#include "net/ucp/rma.h"
#include "net/ucp/send.h"

const bool rx_ucp_is_built = true;

static struct {
    rx_startup startup;
    _Atomic rx_offload offload;
    _Atomic bool on_one_node;
    rx_rma *rma;
} ucp;

void rx_ucp_configure(rx_offload offload, bool on_one_node)
{
    ucp.offload = offload;
    ucp.on_one_node = on_one_node;
}

static bool start(void)
{
    const char *cause = "libucp.so.0 is not loaded, or is too old";
    if (rx_ucx_find()) {
        ucs_status_t status = rx_ucp_start();
        if (!status) {
            rx_ucp.reports_failures =
                ucp.offload != RX_OFFLOAD_ATOMICS || rx_ucx_reporting_allows_atomics();
            ucp.rma =
                rx_ucp_describe(ucp.offload ? ucp.offload : rx_ucp_probe(&rx_ucp.reports_failures));
            rx_ucp_enlist();
            return true;
        }
        rx_ucp_stop();
        cause = rx_ucx.ucs_status_string(status);
    }
    rx_say("cannot start UCX (%s), so the PML carries all operations between nodes, which is "
           "slower. Check the UCX_ variables, and the limit on locked memory (ulimit -l).",
           cause);
    return false;
}

static bool serves(ompi_group_t *group)
{
    return rx_pml_is_ucx() && (ucp.on_one_node || ompi_group_have_remote_peers(group)) &&
           rx_startup_try(&ucp.startup, start);
}

rx_rma *rx_ucp_find_rma(ompi_group_t *group)
{
    return serves(group) ? ucp.rma : NULL;
}

void rx_ucp_forget(void)
{
    if (rx_startup_reset(&ucp.startup)) {
        rx_ucp_drop_keys();
        rx_ucp_stop();
        rx_address_table_forget(&rx_ucp_addresses);
        rx_ucp_forget_receiver();
    }
    ucp.rma = NULL;
}

const rx_carrier rx_ucp_carrier = {
    .name = "ucp",
    .ends_with_window = true,
    .reaches = serves,
    .address_table = &rx_ucp_addresses,
    .address = rx_ucp_address,
    .listen = rx_ucp_listen,
    .stop_listening = rx_ucp_stop_listening,
    .connect = rx_ucp_connect,
    .send = rx_ucp_send,
};
