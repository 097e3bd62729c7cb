#include "net/ucp/ucp.h"

#include <pthread.h>

#include "host/log.h"
#include "net/ip/doorbell.h"
#include "net/pml/pml.h"
#include "net/ucp/peers.h"
#include "net/ucp/probe.h"
#include "net/ucp/rma.h"
#include "net/ucp/send.h"

const bool rx_ucp_is_built = true;

static struct {
    pthread_mutex_t mutex;
    _Atomic rx_offload offload;
    _Atomic bool on_one_node;
    bool tried, running;
    rx_rma *rma;
} ucp = {.mutex = PTHREAD_MUTEX_INITIALIZER};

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
    if (!rx_pml_is_ucx() || !(ucp.on_one_node || ompi_group_have_remote_peers(group)))
        return false;
    pthread_mutex_lock(&ucp.mutex);
    if (!ucp.tried)
        ucp.running = start();
    ucp.tried = true;
    pthread_mutex_unlock(&ucp.mutex);
    return ucp.running;
}

rx_rma *rx_ucp_find_rma(ompi_group_t *group)
{
    return serves(group) ? ucp.rma : NULL;
}

void rx_ucp_forget(void)
{
    if (ucp.running) {
        rx_ucp_drop_keys();
        rx_ucp_stop();
        rx_book_forget(&rx_ucp_book);
        rx_ucp_forget_receiver();
    }
    ucp.tried = ucp.running = false;
    ucp.rma = NULL;
}

static bool knows(ompi_group_t *group)
{
    return rx_book_knows(&rx_ucp_book, group);
}

static rx_status learn(const rx_packed *cards)
{
    return rx_book_learn(&rx_ucp_book, cards);
}

static void ring(const rx_connection *connection, unsigned count)
{
    rx_doorbell_ring(&rx_ucp_book, connection->endpoint, count);
}

const rx_carrier rx_ucp_carrier = {
    .name = "ucp",
    .ends_with_window = true,
    .reaches = serves,
    .knows = knows,
    .address = rx_ucp_address,
    .learn = learn,
    .listen = rx_ucp_listen,
    .stop_listening = rx_ucp_stop_listening,
    .connect = rx_ucp_connect,
    .send = rx_ucp_send,
    .ring = ring,
};
