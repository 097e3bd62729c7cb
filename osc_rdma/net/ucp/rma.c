#include "net/ucp/rma.h"

#include "host/device.h"
#include "net/ucp/memory.h"
#include "net/ucp/peers.h"

enum {
    KEY_UNIT = 64, /* so that nodes with a NIC more or less still have keys of one size */
    LARGEST_TRANSFER = 1 << 30
};

static const ucp_atomic_op_t atomics[RX_CODE_COUNT] = {
    [RX_CAS] = UCP_ATOMIC_OP_CSWAP, [RX_REPLACE] = UCP_ATOMIC_OP_SWAP,
    [RX_SUM] = UCP_ATOMIC_OP_ADD,   [RX_BAND] = UCP_ATOMIC_OP_AND,
    [RX_BOR] = UCP_ATOMIC_OP_OR,    [RX_BXOR] = UCP_ATOMIC_OP_XOR,
};

static rx_rma network;

/* Stands for every local registration, since UCP registers the local side of a transfer by
 * itself. */
static rx_ucp_memory local_memory;

static rx_endpoint *find_endpoint(const rx_rma *rma, ompi_group_t *group, int rank)
{
    (void)rma;
    return (rx_endpoint *)rx_ucp_peer_of(group, rank);
}

static rx_registration *register_memory(const rx_rma *rma, void *address, size_t size,
                                        unsigned rights)
{
    if (!(rights & RX_REMOTE_READ))
        return (rx_registration *)&local_memory;
    rx_ucp_memory *memory = rx_ucp_map(address, size, rights & RX_REMOTE_WRITE);
    if (!memory || memory->key_size <= rma->can.key_size)
        return (rx_registration *)memory;
    rx_ucp_unmap(memory);
    return NULL;
}

static void deregister(const rx_rma *rma, rx_registration *registration)
{
    (void)rma;
    if ((rx_ucp_memory *)registration != &local_memory)
        rx_ucp_unmap((rx_ucp_memory *)registration);
}

static void pack_key(const rx_rma *rma, const rx_registration *registration, void *key)
{
    const rx_ucp_memory *memory = (const rx_ucp_memory *)registration;
    memset(key, 0, rma->can.key_size);
    memcpy(key, memory->key, memory->key_size);
}

static void on_completion(void *handle, ucs_status_t status, void *argument)
{
    rx_rma_request *request = argument;
    rx_ucp_key *key = request->held;
    if (key)
        key->users--;
    rx_ucx.ucp_request_free(handle);
    request->complete(request, status == UCS_OK);
}

typedef enum {
    PUT,
    GET,
    ATOMIC,
    FLUSH
} operation;

/* UCP's compare-and-swap takes its new value from the place where the old one goes. Every atomic
 * fetches, since UCX may report one that does not as finished while it is still queued. */
static ucs_status_ptr_t start_atomic(ucp_ep_h endpoint, ucp_rkey_h key, rx_rma_request *request,
                                     const rx_atomic *atomic, ucp_request_param_t *params)
{
    params->op_attr_mask |= UCP_OP_ATTR_FIELD_DATATYPE | UCP_OP_ATTR_FIELD_REPLY_BUFFER;
    params->datatype = ucp_dt_make_contig(sizeof atomic->operand);
    params->reply_buffer = memcpy(request->local, &atomic->operand, sizeof atomic->operand);
    request->operand = atomic->code == RX_CAS ? atomic->expected : atomic->operand;
    return rx_ucx.ucp_atomic_op_nbx(endpoint, atomics[atomic->code], &request->operand, 1,
                                    request->remote.address, key, params);
}

/* Inside the worker. */
static ucs_status_ptr_t start(operation what, rx_rma_request *request, const rx_atomic *atomic)
{
    ucp_request_param_t params = {
        .op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA,
        .cb.send = on_completion,
        .user_data = request,
    };
    rx_remote remote = request->remote;
    rx_ucp_peer *peer = (rx_ucp_peer *)remote.endpoint;
    ucp_ep_h endpoint = rx_ucp_endpoint(peer);
    request->held = NULL;
    if (endpoint && what == FLUSH)
        return rx_ucx.ucp_ep_flush_nbx(endpoint, &params);
    rx_ucp_key *key = endpoint ? rx_ucp_key_of(peer, remote.key, network.can.key_size) : NULL;
    if (!key)
        return UCS_STATUS_PTR(UCS_ERR_UNREACHABLE); // NOLINT(performance-no-int-to-ptr)

    request->held = key;
    key->users++;
    ucs_status_ptr_t outcome;
    if (what == PUT)
        outcome = rx_ucx.ucp_put_nbx(endpoint, request->local, request->bytes, remote.address,
                                     key->handle, &params);
    else if (what == GET)
        outcome = rx_ucx.ucp_get_nbx(endpoint, request->local, request->bytes, remote.address,
                                     key->handle, &params);
    else
        outcome = start_atomic(endpoint, key->handle, request, atomic, &params);
    key->users -= !UCS_PTR_IS_PTR(outcome);
    return outcome;
}

static rx_posting post(operation what, rx_rma_request *request, const rx_atomic *atomic)
{
    rx_ucp_enter();
    ucs_status_ptr_t outcome = start(what, request, atomic);
    rx_ucp_leave();
    if (UCS_PTR_IS_PTR(outcome))
        return RX_POSTED;
    return outcome ? RX_FAILED : RX_FINISHED;
}

static rx_posting put(const rx_rma *rma, rx_rma_request *request)
{
    (void)rma;
    return post(PUT, request, NULL);
}

static rx_posting get(const rx_rma *rma, rx_rma_request *request)
{
    (void)rma;
    return post(GET, request, NULL);
}

/* UCX 1.18 aborts on an emulated atomic that finds its endpoint still connecting. */
static rx_posting post_atomic(const rx_rma *rma, rx_rma_request *request, const rx_atomic *atomic)
{
    (void)rma;
    rx_ucp_peer *peer = (rx_ucp_peer *)request->remote.endpoint;
    rx_ucp_enter();
    bool waits = rx_ucp_endpoint(peer) && !rx_ucp_is_connected(peer);
    rx_ucp_leave();
    return waits ? RX_BUSY : post(ATOMIC, request, atomic);
}

static rx_posting flush(const rx_rma *rma, rx_rma_request *request)
{
    (void)rma;
    return post(FLUSH, request, NULL);
}

static bool is_lost(const rx_endpoint *endpoint)
{
    rx_ucp_enter();
    bool lost = !rx_ucp_endpoint((rx_ucp_peer *)endpoint);
    rx_ucp_leave();
    return lost;
}

static const rx_rma_ops ops = {
    .report_losses = rx_ucp_report_losses,
    .is_lost = is_lost,
    .endpoint = find_endpoint,
    .register_memory = register_memory,
    .deregister = deregister,
    .pack_key = pack_key,
    .put = put,
    .get = get,
    .atomic = post_atomic,
    .flush = flush,
};

/* The room that a packed key needs, or 0 if there is no key that fits. A key grows with the number
 * of NICs, and more so for memory on a device. */
static size_t measure_key(void)
{
    uint64_t word = 0;
    rx_ucp_memory *sample = rx_ucp_map(&word, sizeof word, true);
    if (!sample)
        return 0;
    size_t size = rx_round_up(sample->key_size, KEY_UNIT);
    rx_ucp_unmap(sample);
    if (size > RX_LARGEST_HOST_KEY)
        return 0;
    return size + (rx_devices ? RX_LARGEST_KEY - RX_LARGEST_HOST_KEY : 0);
}

rx_rma *rx_ucp_describe(rx_offload offload)
{
    const unsigned all = 1U << RX_CAS | 1U << RX_REPLACE | 1U << RX_SUM | 1U << RX_BAND |
                         1U << RX_BOR | 1U << RX_BXOR;
    size_t key_size = offload >= RX_OFFLOAD_TRANSFERS ? measure_key() : 0;
    network = (rx_rma){
        .ops = &ops,
        .name = "ucp",
        .title = "UCX",
        .can = {.registers = true,
                .key_size = key_size,
                .put_unit = 1,
                .get_unit = 1,
                .atomics = offload == RX_OFFLOAD_ATOMICS ? all : 0,
                .reaches_devices = rx_ucp_has_devices(),
                .needs_flush = true,
                .may_never_finish = !rx_ucp.reports_failures,
                .needs_writable_source = true,
                .put_limit = LARGEST_TRANSFER,
                .get_limit = LARGEST_TRANSFER},
        .progress = rx_ucp_progress,
        .is_own = true,
    };
    return key_size ? &network : NULL;
}
