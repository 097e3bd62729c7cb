/* The networks of the simulated job: a card with keys and atomics, and a carrier. Neither moves
 * anything, since the windows stay idle. */
#include "net/networks.h"
#include "net/pml/port.h"
#include "scale/job.h"

long endpoints_made;

static bool reaches(const rx_rma *rma, ompi_group_t *group, int rank)
{
    (void)rma;
    (void)group;
    (void)rank;
    return true;
}

static rx_endpoint *find_endpoint(const rx_rma *rma, ompi_group_t *group, int rank)
{
    (void)rma;
    (void)group;
    endpoints_made++;
    return rx_pointer((uint64_t)rank + 1);
}

static rx_registration *register_memory(const rx_rma *rma, void *address, size_t size,
                                        unsigned rights)
{
    (void)rma;
    (void)size;
    (void)rights;
    return address;
}

static void pack_key(const rx_rma *rma, const rx_registration *registration, void *key)
{
    (void)rma;
    memcpy(key, (const void *)&registration, sizeof(void *));
}

static const rx_rma_ops ops = {.reaches = reaches,
                               .endpoint = find_endpoint,
                               .register_memory = register_memory,
                               .pack_key = pack_key};

static const rx_rma card = {.ops = &ops,
                            .name = "simulated",
                            .can = {.registers = true,
                                    .key_size = KEY_BYTES,
                                    .put_unit = 1,
                                    .get_unit = 1,
                                    .atomics = 1U << RX_SUM | 1U << RX_CAS,
                                    .put_limit = 1 << 20,
                                    .get_limit = 1 << 20}};

static bool carrier_reaches(ompi_group_t *group)
{
    (void)group;
    return true;
}

static rx_status start_listening(rx_listener *listener, ompi_communicator_t *comm,
                                 rx_receiver *receiver)
{
    (void)listener;
    (void)comm;
    (void)receiver;
    return RX_OK;
}

static void connect_peer(rx_connection *connection, const rx_listener *listener)
{
    (void)listener;
    connection->send_limit = 1 << 15;
}

static const rx_carrier carrier = {.name = "simulated",
                                   .reaches = carrier_reaches,
                                   .listen = start_listening,
                                   .connect = connect_peer};

const rx_carrier *const rx_carriers[RX_CARRIER_COUNT] = {&carrier, &carrier, &carrier, &carrier,
                                                         &carrier};

size_t rx_networks_survey(ompi_group_t *group, bool btl_is_named, const rx_rma *list[RX_MOST_RMAS])
{
    (void)group;
    (void)btl_is_named;
    list[0] = &card;
    return 1;
}

const rx_rma *rx_networks_rma(int index)
{
    (void)index;
    return &card;
}

void rx_networks_start(bool btl_is_named, bool progress_threads, bool mpi_threads)
{
    (void)btl_is_named;
    (void)progress_threads;
    (void)mpi_threads;
}

bool rx_networks_drive_fabric(ompi_group_t *group)
{
    (void)group;
    return false;
}

void rx_networks_configure(rx_network_settings settings)
{
    (void)settings;
}

rx_port *rx_port_open(ompi_communicator_t *comm, rx_tag tag, size_t capacity, rx_receiver *receiver)
{
    (void)tag;
    (void)capacity;
    (void)receiver;
    return (rx_port *)comm;
}

/* Making a window calls none of the rest. */
#define UNREACHED(result, name, parameters)                                                        \
    result name parameters                                                                         \
    {                                                                                              \
        abort();                                                                                   \
    }
#define UNUSED __attribute__((unused))

UNREACHED(bool, rx_networks_pml_is_separate, (void))
UNREACHED(bool, rx_networks_have_ucx, (void))
UNREACHED(bool, rx_networks_pml_is_ucx, (void))
UNREACHED(void, rx_port_close, (UNUSED rx_port * port))
UNREACHED(const rx_loss *, rx_port_loss, (UNUSED const rx_port *port))
UNREACHED(ompi_communicator_t *, rx_port_communicator, (UNUSED const rx_port *port))
