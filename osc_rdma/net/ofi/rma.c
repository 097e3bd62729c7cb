#include "net/ofi/rma.h"

#include <stdlib.h>

#include "net/ofi/peers.h"

enum {
    LARGEST_TRANSFER = 1 << 30
};

static const struct {
    rx_code code;
    enum fi_op op;
} atomics[] = {{RX_SUM, FI_SUM},   {RX_CAS, FI_CSWAP}, {RX_REPLACE, FI_ATOMIC_WRITE},
               {RX_BAND, FI_BAND}, {RX_BOR, FI_BOR},   {RX_BXOR, FI_BXOR}};

static rx_rma network;

static rx_endpoint *find_endpoint(const rx_rma *rma, ompi_group_t *group, int rank)
{
    (void)rma;
    return (rx_endpoint *)rx_ofi_peer_of(group, rank);
}

/* libfabric names local rights by the operation: the source of a write is only read. */
static rx_registration *register_memory(const rx_rma *rma, void *address, size_t size,
                                        unsigned rights)
{
    (void)rma;
    uint64_t access = FI_WRITE | (rights & RX_LOCAL_WRITE ? FI_READ : 0) |
                      (rights & RX_REMOTE_READ ? FI_REMOTE_READ : 0) |
                      (rights & RX_REMOTE_WRITE ? FI_REMOTE_WRITE : 0);
    rx_ofi_memory *memory = malloc(sizeof *memory);
    rx_network_enter(&rx_ofi.lock);
    bool registered = memory && !rx_ofi_register(&rx_ofi.port, address, size, access, memory);
    rx_network_leave(&rx_ofi.lock);
    if (registered)
        return (rx_registration *)memory;
    free(memory);
    return NULL;
}

static void deregister(const rx_rma *rma, rx_registration *registration)
{
    (void)rma;
    rx_network_enter(&rx_ofi.lock);
    rx_ofi_deregister((rx_ofi_memory *)registration);
    rx_network_leave(&rx_ofi.lock);
    free(registration);
}

static void pack_key(const rx_rma *rma, const rx_registration *registration, void *key)
{
    memcpy(key, &((const rx_ofi_memory *)registration)->key, rma->can.key_size);
}

typedef struct {
    rx_ofi_operation super;
    rx_rma_request *request;
} posted;

static void on_completion(rx_ofi_operation *operation, size_t length, const char *failure)
{
    (void)length;
    rx_rma_request *request = ((posted *)operation)->request;
    free(operation);
    if (failure)
        rx_ofi_complain((rx_ofi_peer *)request->remote.endpoint, failure);
    request->complete(request, !failure);
}

static void store_value(uint64_t *place, uint64_t value, bool narrow)
{
    if (narrow)
        memcpy(place, &(uint32_t){(uint32_t)value}, sizeof(uint32_t));
    else
        *place = value;
}

static ssize_t start(posted *self, const rx_ofi_peer *peer, bool writes, const rx_atomic *atomic)
{
    RX_ASSERT(peer->is_entered && (!atomic || rx_rma_has_atomic(&network, atomic->code)));
    const rx_rma_request *request = self->request;
    const rx_ofi_memory *local = (const rx_ofi_memory *)request->registration;
    rx_ofi_transfer what = {.peer = peer->address,
                            .address = request->remote.address,
                            .local = request->local,
                            .descriptor = local ? local->descriptor : NULL,
                            .bytes = request->bytes};
    memcpy(&what.key, request->remote.key, sizeof what.key);
    if (!atomic)
        return (writes ? rx_ofi_write : rx_ofi_read)(&rx_ofi.port, &what, &self->super);
    size_t index = 0;
    while (atomics[index].code != atomic->code)
        index++;
    what.bytes = atomic->narrow ? sizeof(uint32_t) : sizeof(uint64_t);
    store_value((uint64_t *)what.local + 1, atomic->operand, atomic->narrow);
    store_value((uint64_t *)what.local + 2, atomic->expected, atomic->narrow);
    return rx_ofi_atomic(&rx_ofi.port, &what, atomics[index].op, &self->super);
}

static rx_posting post(rx_rma_request *request, bool writes, const rx_atomic *atomic)
{
    posted *self = malloc(sizeof *self);
    if (!self)
        return RX_FAILED;
    *self = (posted){.super.complete = on_completion, .request = request};
    rx_ofi_peer *peer = (rx_ofi_peer *)request->remote.endpoint;
    rx_network_enter(&rx_ofi.lock);
    ssize_t code = rx_ofi_reach(peer) ? start(self, peer, writes, atomic) : -FI_EHOSTUNREACH;
    if (code && code != -FI_EAGAIN && peer)
        rx_ofi_complain(peer, rx_fabric.fi_strerror((int)-code));
    rx_network_leave(&rx_ofi.lock);
    if (!code)
        return RX_POSTED;
    free(self);
    return code == -FI_EAGAIN ? RX_BUSY : RX_FAILED;
}

static rx_posting put(const rx_rma *rma, rx_rma_request *request)
{
    (void)rma;
    return post(request, true, NULL);
}

static rx_posting get(const rx_rma *rma, rx_rma_request *request)
{
    (void)rma;
    return post(request, false, NULL);
}

static rx_posting post_atomic(const rx_rma *rma, rx_rma_request *request, const rx_atomic *atomic)
{
    (void)rma;
    return post(request, false, atomic);
}

static const rx_rma_ops ops = {
    .endpoint = find_endpoint,
    .register_memory = register_memory,
    .deregister = deregister,
    .pack_key = pack_key,
    .put = put,
    .get = get,
    .atomic = post_atomic,
};

/* The atomics that the provider has on a type, as a bit for each rx_code. Gives none unless it has
 * the two that locks need. */
static unsigned atomics_on(enum fi_datatype type)
{
    const unsigned needed = 1U << RX_SUM | 1U << RX_CAS;
    unsigned found = 0;
    for (size_t i = 0, count; i < RX_COUNT_OF(atomics); i++) {
        enum fi_op op = atomics[i].op;
        if (!(op == FI_CSWAP ? fi_compare_atomicvalid : fi_fetch_atomicvalid)(rx_ofi.port.endpoint,
                                                                              type, op, &count))
            found |= 1U << atomics[i].code;
    }
    return (found & needed) == needed ? found : 0;
}

rx_rma *rx_ofi_describe(rx_offload offload)
{
    const struct fi_info *info = rx_ofi.port.info;
    if (offload < RX_OFFLOAD_TRANSFERS || !(info->caps & FI_RMA))
        return NULL;
    bool has_atomics = offload == RX_OFFLOAD_ATOMICS && info->caps & FI_ATOMIC;
    unsigned wide = has_atomics ? atomics_on(FI_UINT64) : 0;
    size_t limit = rx_min(info->ep_attr->max_msg_size, LARGEST_TRANSFER);
    network = (rx_rma){
        .ops = &ops,
        .name = "libfabric",
        .title = "libfabric",
        .can = {.registers = true,
                .key_size = sizeof(rx_ofi_key),
                .put_unit = 1,
                .get_unit = 1,
                .atomics = wide,
                .narrow_atomics = wide && atomics_on(FI_UINT32) == wide,
                .reaches_devices = info->caps & FI_HMEM,
                .put_limit = limit,
                .get_limit = limit,
                .finishes_in_order = !strcmp(info->fabric_attr->prov_name, "shm")},
        .progress = rx_ofi_progress,
        .is_own = true,
    };
    return &network;
}
