#include "net/btl/rma.h"

#include <dlfcn.h>
#include <string.h>

#include <ompi/mca/bml/base/base.h>
#include <opal/mca/btl/base/base.h>

#include "net/btl/bml.h"
#include "net/ofi/ofi.h"
#include "net/ucx_hooks.h"

enum {
    SMALLEST_LIMIT = 64
};

_Static_assert(MCA_BTL_REG_HANDLE_MAX_SIZE <= RX_LARGEST_HOST_KEY, "a handle is a packed key");

typedef mca_btl_base_registration_handle_t handle;

typedef struct {
    rx_rma super;
    rx_btl *btl;
} btl_rma;

static btl_rma networks[RX_MOST_RMAS];

static struct {
    const rx_btl *btl;
    bool emulates;
} probe;

/* Minimum and maximum are left out, since a BTL does not say whether they are signed. */
static const struct {
    mca_btl_base_atomic_op_t op;
    uint32_t flag;
} atomics[RX_CODE_COUNT] = {
    [RX_CAS] = {.flag = MCA_BTL_ATOMIC_SUPPORTS_CSWAP},
    [RX_SUM] = {MCA_BTL_ATOMIC_ADD, MCA_BTL_ATOMIC_SUPPORTS_ADD},
    [RX_BAND] = {MCA_BTL_ATOMIC_AND, MCA_BTL_ATOMIC_SUPPORTS_AND},
    [RX_BOR] = {MCA_BTL_ATOMIC_OR, MCA_BTL_ATOMIC_SUPPORTS_OR},
    [RX_BXOR] = {MCA_BTL_ATOMIC_XOR, MCA_BTL_ATOMIC_SUPPORTS_XOR},
    [RX_REPLACE] = {MCA_BTL_ATOMIC_SWAP, MCA_BTL_ATOMIC_SUPPORTS_SWAP},
};

static rx_btl *btl_of(const rx_rma *rma)
{
    return ((const btl_rma *)rma)->btl;
}

static const char *name_of(const rx_btl *btl)
{
    return btl->btl_component->btl_version.mca_component_name;
}

static rx_endpoint *find_endpoint(const rx_rma *rma, ompi_group_t *group, int rank)
{
    return (rx_endpoint *)rx_bml_rdma_endpoint(group, rank, btl_of(rma));
}

static bool reaches(const rx_rma *rma, ompi_group_t *group, int rank)
{
    return find_endpoint(rma, group, rank) != NULL;
}

static rx_registration *register_memory(const rx_rma *rma, void *address, size_t size,
                                        unsigned rights)
{
    rx_btl *btl = btl_of(rma);
    uint32_t access = (rights & RX_REMOTE_READ ? MCA_BTL_REG_FLAG_REMOTE_READ : 0) |
                      (rights & RX_LOCAL_WRITE ? MCA_BTL_REG_FLAG_LOCAL_WRITE : 0) |
                      (rights & RX_REMOTE_WRITE ? MCA_BTL_REG_FLAG_ACCESS_ANY : 0);
    return (rx_registration *)btl->btl_register_mem(btl, MCA_BTL_ENDPOINT_ANY, address, size,
                                                    access);
}

static void deregister(const rx_rma *rma, rx_registration *registration)
{
    btl_of(rma)->btl_deregister_mem(btl_of(rma), (handle *)registration);
}

static void pack_key(const rx_rma *rma, const rx_registration *registration, void *key)
{
    memcpy(key, registration, rma->can.key_size);
}

/* btl/uct leaves its completions' status uninitialised, so it reports failures that never were. It
 * also gives UCX no error handler, so a real one ends the process before any callback. */
static bool went_well(const rx_btl *btl, int status)
{
    return status == OPAL_SUCCESS || !strcmp(name_of(btl), "uct");
}

static void on_completion(rx_btl *btl, rx_btl_endpoint *endpoint, void *address, handle *local,
                          void *context, void *unused, int status)
{
    (void)endpoint;
    (void)address;
    (void)local;
    (void)unused;
    RX_EXCLUDE_THREAD();
    rx_rma_request *request = context;
    request->complete(request, went_well(btl, status));
}

static rx_posting posting_of(int code)
{
    if (code == OPAL_SUCCESS)
        return RX_POSTED;
    if (rx_btl_is_busy(code))
        return RX_BUSY;
    return code == 1 ? RX_FINISHED : RX_FAILED;
}

static rx_posting move(rx_btl *btl, mca_btl_base_module_put_fn_t call, rx_rma_request *request)
{
    if (!request->remote.endpoint)
        return RX_FAILED;
    return posting_of(call(btl, (rx_btl_endpoint *)request->remote.endpoint, request->local,
                           request->remote.address, (handle *)request->registration,
                           (handle *)request->remote.key, request->bytes, 0, MCA_BTL_NO_ORDER,
                           on_completion, request, NULL));
}

static rx_posting put(const rx_rma *rma, rx_rma_request *request)
{
    return move(btl_of(rma), btl_of(rma)->btl_put, request);
}

static rx_posting get(const rx_rma *rma, rx_rma_request *request)
{
    return move(btl_of(rma), btl_of(rma)->btl_get, request);
}

static rx_posting post_atomic(const rx_rma *rma, rx_rma_request *request, const rx_atomic *atomic)
{
    rx_btl *btl = btl_of(rma);
    rx_btl_endpoint *endpoint = (rx_btl_endpoint *)request->remote.endpoint;
    handle *local = (handle *)request->registration, *remote = (handle *)request->remote.key;
    int flags = atomic->narrow ? MCA_BTL_ATOMIC_FLAG_32BIT : 0;
    if (!endpoint)
        return RX_FAILED;
    if (atomic->code == RX_CAS)
        return posting_of(btl->btl_atomic_cswap(
            btl, endpoint, request->local, request->remote.address, local, remote, atomic->expected,
            atomic->operand, flags, MCA_BTL_NO_ORDER, on_completion, request, NULL));
    return posting_of(btl->btl_atomic_fop(btl, endpoint, request->local, request->remote.address,
                                          local, remote, atomics[atomic->code].op, atomic->operand,
                                          flags, MCA_BTL_NO_ORDER, on_completion, request, NULL));
}

/* A put's callback only says that its source is free if the BTL has a flush, whatever its flags
 * claim. The exception is btl/ofi, which takes no provider whose completions come before delivery.
 * Its flush would wait for the transfers to every other rank too. */
static bool needs_flush(const rx_btl *btl)
{
    return btl->btl_flush && strcmp(name_of(btl), "ofi") != 0;
}

/* The BTL's flush blocks. */
static rx_posting flush(const rx_rma *rma, rx_rma_request *request)
{
    rx_btl *btl = btl_of(rma);
    bool well = !request->remote.endpoint ||
                btl->btl_flush(btl, (rx_btl_endpoint *)request->remote.endpoint) == OPAL_SUCCESS;
    return well ? RX_FINISHED : RX_FAILED;
}

static const rx_rma_ops ops = {
    .reaches = reaches,
    .endpoint = find_endpoint,
    .register_memory = register_memory,
    .deregister = deregister,
    .pack_key = pack_key,
    .put = put,
    .get = get,
    .atomic = post_atomic,
    .flush = flush,
};

static bool alignment_suits(size_t alignment, size_t limit)
{
    return !(alignment & (alignment - 1)) && alignment <= RX_LARGEST_ALIGNMENT &&
           limit >= rx_max(alignment, SMALLEST_LIMIT);
}

typedef enum {
    OTHER_PROVIDER,
    NET_PROVIDER,
    SHM_PROVIDER
} provider;

/* btl/ofi's description of its provider is the first field after the module's common part. */
static void *fabric_info_of(const rx_btl *btl)
{
    return strcmp(name_of(btl), "ofi") ? NULL : *(void *const *)(btl + 1);
}

/* Two of libfabric's providers have faults that btl/ofi does not tell of. */
static provider provider_of(const rx_btl *btl)
{
    enum {
        FI_TYPE_INFO = 0
    };
    static rx_mutex mutex; /* the text is in a buffer of libfabric's */
    static const rx_btl *judged;
    static provider verdict;
    if (!fabric_info_of(btl))
        return OTHER_PROVIDER;
    rx_mutex_enter(&mutex);
    char *(*describe)(const void *, int) = btl == judged ? NULL : dlsym(RTLD_DEFAULT, "fi_tostr");
    if (describe) {
        const char *text = describe(fabric_info_of(btl), FI_TYPE_INFO);
        verdict = strstr(text, "prov_name: net\n") ? NET_PROVIDER : OTHER_PROVIDER;
        verdict = strstr(text, "prov_name: shm\n") ? SHM_PROVIDER : verdict;
    }
    judged = btl;
    provider found = verdict;
    rx_mutex_leave(&mutex);
    return found;
}

/* The net provider claims atomics that it lacks, and btl/ofi ends the process at the first, so
 * there is nothing to probe. Open MPI 5.0 leaves that provider out itself. */
static bool only_claims_atomics(const rx_btl *btl)
{
    return RX_BTL_OFI_TAKES_NET && provider_of(btl) == NET_PROVIDER;
}

static bool suits_rdma(const rx_btl *btl)
{
    const uint32_t flags = MCA_BTL_FLAGS_RDMA | MCA_BTL_FLAGS_ATOMIC_FOPS;
    const uint32_t needed = MCA_BTL_ATOMIC_SUPPORTS_ADD | MCA_BTL_ATOMIC_SUPPORTS_CSWAP;
    return (btl->btl_flags & flags) == flags && (btl->btl_atomic_flags & needed) == needed &&
           btl->btl_put && btl->btl_get && btl->btl_atomic_fop && btl->btl_atomic_cswap &&
           alignment_suits(btl->btl_put_alignment, btl->btl_put_limit) &&
           alignment_suits(btl->btl_get_alignment, btl->btl_get_limit) &&
           (btl->btl_flush || RX_BTL_COMPLETES_REMOTELY(btl->btl_flags)) &&
           !only_claims_atomics(btl);
}

/* btl/uct reports a put below its threshold as soon as it is posted, and its flush does nothing
 * while its send queue is full. With no threshold it reports each put on its acknowledgement, which
 * spares us reading it back. Our buffers are registered in any case. */
static void adjust_to_uct(rx_btl *btl, rx_rma_capabilities *can)
{
    btl->btl_put_local_registration_threshold = 0;
    can->flush_may_miss = false;
    can->connects_slowly = can->sends_when_posted = true;
}

static rx_rma_capabilities capabilities_of(rx_btl *btl)
{
    rx_rma_capabilities can = {
        .registers = btl->btl_register_mem != NULL,
        .key_size = btl->btl_register_mem ? btl->btl_registration_handle_size : 0,
        /* What a put cannot reach goes by 64-bit atomics, and no word may be written both ways. */
        .put_unit = btl->btl_put_alignment > 1 ? rx_max(btl->btl_put_alignment, 8) : 1,
        .get_unit = rx_max(btl->btl_get_alignment, 1),
        .narrow_atomics = btl->btl_atomic_flags & MCA_BTL_ATOMIC_SUPPORTS_32BIT,
        .coherent = btl->btl_atomic_flags & MCA_BTL_ATOMIC_SUPPORTS_GLOB,
        .reaches_devices = RX_BTL_REACHES_DEVICES(btl->btl_flags),
        .needs_flush = needs_flush(btl),
        .flush_may_miss = needs_flush(btl),
        .finishes_in_order = provider_of(btl) == SHM_PROVIDER,
        .latency = btl->btl_latency,
    };
    can.put_limit = rx_round_down(btl->btl_put_limit, can.put_unit);
    can.get_limit = rx_round_down(btl->btl_get_limit, can.get_unit);
    for (int code = 0; code < RX_CODE_COUNT; code++)
        can.atomics |= btl->btl_atomic_flags & atomics[code].flag ? 1U << code : 0;
    if (!strcmp(name_of(btl), "uct") && can.registers)
        adjust_to_uct(btl, &can);
    if (can.registers)
        rx_ucx_hooks_follow();
    return can;
}

static bool emulates_atomics(const rx_btl *btl)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    if (!fabric_info_of(btl))
        return false;
    pthread_mutex_lock(&mutex);
    if (probe.btl != btl)
        probe.emulates = rx_ofi_emulates_atomics(fabric_info_of(btl));
    probe.btl = btl;
    bool emulates = probe.emulates;
    pthread_mutex_unlock(&mutex);
    return emulates;
}

/* Gives the same network each time for one BTL with atomics, and another for it without. NULL if
 * there are too many. */
static rx_rma *network_for(rx_btl *btl, bool with_atomics)
{
    static rx_mutex mutex;
    rx_rma *found = NULL;
    rx_mutex_enter(&mutex);
    for (btl_rma *self = networks; self < networks + RX_MOST_RMAS && !found; self++) {
        if (!self->btl) {
            *self = (btl_rma){{.ops = &ops,
                               .name = name_of(btl),
                               .can = capabilities_of(btl),
                               .progress = btl->btl_component->btl_progress},
                              btl};
            (void)snprintf(self->super.title, sizeof self->super.title, "btl/%.24s", name_of(btl));
            if (!with_atomics)
                self->super.can.atomics = self->super.can.narrow_atomics = false;
        }
        if (self->btl == btl && (self->super.can.atomics != 0) == with_atomics)
            found = &self->super;
    }
    rx_mutex_leave(&mutex);
    return found;
}

static size_t list_suitable(rx_btl *list[RX_MOST_RMAS])
{
    size_t count = 0;
    if (!mca_bml_base_inited())
        return 0;
    opal_list_t *modules = &mca_btl_base_modules_initialized;
    for (opal_list_item_t *item = opal_list_get_first(modules); item != opal_list_get_end(modules);
         item = opal_list_get_next(item)) {
        rx_btl *btl = ((mca_btl_base_selected_module_t *)item)->btl_module;
        bool repeat = count > 0 && list[count - 1]->btl_component == btl->btl_component;
        if (count < RX_MOST_RMAS && !repeat && suits_rdma(btl))
            list[count++] = btl;
    }
    return count;
}

/* Making endpoints can lower a BTL's limits, so they come before its description.
 *
 * Between nodes, atomics reach a rank's state through its node's leader. If they are emulated, a
 * leader that computes would hold up every lock of its node. So such a BTL is first listed without
 * them, and they serve only a window that may send no messages. */
size_t rx_btl_find_rmas(ompi_group_t *group, rx_rma *list[RX_MOST_RMAS])
{
    rx_btl *suitable[RX_MOST_RMAS];
    size_t count = list_suitable(suitable), listed = 0;
    if (!count || !rx_bml_connect(group))
        return 0;
    bool spans_nodes = ompi_group_have_remote_peers(group);
    for (size_t i = 0; i < count && listed < RX_MOST_RMAS; i++) {
        if (spans_nodes && listed + 1 < RX_MOST_RMAS && emulates_atomics(suitable[i]))
            listed += (list[listed] = network_for(suitable[i], false)) != NULL;
        listed += (list[listed] = network_for(suitable[i], true)) != NULL;
    }
    return listed;
}

void rx_btl_forget_rmas(void)
{
    memset(networks, 0, sizeof networks);
    probe.btl = NULL;
}
