#include "net/ofi/ofi.h"

#include "host/log.h"
#include "net/ip/doorbell.h"
#include "net/ofi/peers.h"
#include "net/ofi/probe.h"
#include "net/ofi/provider.h"
#include "net/ofi/rma.h"
#include "net/ofi/send.h"
#include "net/pml/pml.h"

static struct {
    pthread_mutex_t mutex;
    _Atomic bool is_allowed, on_one_node;
    _Atomic rx_offload offload;
    bool tried;
    struct fi_info *info; /* while it runs */
    rx_rma *rma;
} ofi = {.mutex = PTHREAD_MUTEX_INITIALIZER};

void rx_ofi_configure(bool is_allowed, rx_offload offload, bool on_one_node)
{
    ofi.is_allowed = is_allowed;
    ofi.offload = offload;
    ofi.on_one_node = on_one_node;
}

/* With no descriptor, the thread has the doorbell and its ticks. */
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
    rx_ofi_port_close(&rx_ofi.port);
    rx_ofi_forget_receives();
    rx_book_forget(&rx_ofi.book);
    rx_fabric.fi_freeinfo(ofi.info);
    ofi.info = NULL;
    ofi.rma = NULL;
}

static void start(void)
{
    const char *cause = "libfabric.so.1 is not loaded";
    if (rx_fabric_find()) {
        ofi.info = rx_ofi_find_provider();
        int code = ofi.info ? rx_ofi_port_open(&rx_ofi.port, ofi.info) : -FI_ENODATA;
        code = code ? code : rx_ofi_start_receiving();
        if (!code) {
            ofi.rma = rx_ofi_describe(ofi.offload ? ofi.offload : rx_ofi_probe(&rx_ofi.port));
            rx_sources_add((rx_source){rx_ofi.port.descriptor, rx_ofi_progress, prepare});
            return;
        }
        stop();
        cause = rx_fabric.fi_strerror(-code);
    }
    rx_say("cannot open an endpoint of its own on the MTL's provider (%s), so btl/ofi or the PML "
           "carries all operations between nodes. Check the FI_ variables, and the limit on locked "
           "memory (ulimit -l). \"--mca osc_rdmax_libfabric false\" does without it.",
           cause);
}

static bool serves(ompi_group_t *group)
{
    if (!ofi.is_allowed || !rx_pml_is_ofi() ||
        !(ofi.on_one_node || ompi_group_have_remote_peers(group)))
        return false;
    pthread_mutex_lock(&ofi.mutex);
    if (!ofi.tried)
        start();
    ofi.tried = true;
    pthread_mutex_unlock(&ofi.mutex);
    return ofi.info;
}

rx_rma *rx_ofi_find_rma(ompi_group_t *group)
{
    return serves(group) ? ofi.rma : NULL;
}

void rx_ofi_forget(void)
{
    if (ofi.info)
        stop();
    ofi.tried = false;
}

static bool knows(ompi_group_t *group)
{
    return rx_book_knows(&rx_ofi.book, group);
}

static size_t write_card(void *card)
{
    return rx_doorbell_write_card(card, rx_ofi.port.name, rx_ofi.port.name_length);
}

static rx_status learn(const rx_packed *cards)
{
    return rx_book_learn(&rx_ofi.book, cards);
}

static void ring(const rx_connection *connection, unsigned count)
{
    rx_doorbell_ring(&rx_ofi.book, connection->endpoint, count);
}

const rx_carrier rx_ofi_carrier = {
    .name = "libfabric",
    .ends_with_window = true,
    .reaches = serves,
    .knows = knows,
    .address = write_card,
    .learn = learn,
    .listen = rx_ofi_listen,
    .connect = rx_ofi_connect,
    .send = rx_ofi_send,
    .ring = ring,
};
