/* The entry points for put, get and atomics, and the rules that a caller must keep. */
#include "strict.h"

#include <inttypes.h>

typedef mca_btl_base_registration_handle_t handle_t;
typedef struct mca_btl_base_endpoint_t endpoint_t;

const char *const strict_kind_names[] = {"put", "get", "atomic", "fetching atomic",
                                         "compare-and-swap"};

static const struct {
    mca_btl_base_atomic_op_t op;
    uint32_t flag;
    const size_t *offered;
} atomics[] = {
    {MCA_BTL_ATOMIC_ADD, MCA_BTL_ATOMIC_SUPPORTS_ADD, &strict_traits.add},
    {MCA_BTL_ATOMIC_SWAP, MCA_BTL_ATOMIC_SUPPORTS_SWAP, &strict_traits.swap},
    {MCA_BTL_ATOMIC_AND, MCA_BTL_ATOMIC_SUPPORTS_AND, &strict_traits.bit_and},
    {MCA_BTL_ATOMIC_OR, MCA_BTL_ATOMIC_SUPPORTS_OR, &strict_traits.bit_or},
    {MCA_BTL_ATOMIC_XOR, MCA_BTL_ATOMIC_SUPPORTS_XOR, &strict_traits.bit_xor},
    {MCA_BTL_ATOMIC_LAND, MCA_BTL_ATOMIC_SUPPORTS_LAND, &strict_traits.logical},
    {MCA_BTL_ATOMIC_LOR, MCA_BTL_ATOMIC_SUPPORTS_LOR, &strict_traits.logical},
    {MCA_BTL_ATOMIC_LXOR, MCA_BTL_ATOMIC_SUPPORTS_LXOR, &strict_traits.logical},
    {MCA_BTL_ATOMIC_MIN, MCA_BTL_ATOMIC_SUPPORTS_MIN, &strict_traits.min},
    {MCA_BTL_ATOMIC_MAX, MCA_BTL_ATOMIC_SUPPORTS_MAX, &strict_traits.max},
};

#define ATOMICS (sizeof atomics / sizeof atomics[0])

static void check_shape(const struct strict_op *op, size_t alignment, size_t limit)
{
    const char *name = strict_kind_names[op->kind];
    if (op->size > limit)
        strict_abort("%s of %zu bytes is over the limit of %zu", name, op->size, limit);
    if (alignment > 1 && ((uintptr_t)op->local | op->remote | op->size) % alignment != 0)
        strict_abort("%s of %zu bytes, local %p and remote %#" PRIx64 ", is not aligned to %zu",
                     name, op->size, op->local, op->remote, alignment);
}

static void take_handles(struct strict_op *op, const handle_t *remote, bool needs_local)
{
    const char *name = strict_kind_names[op->kind];
    if (!remote)
        strict_abort("%s with no remote handle", name);
    if (needs_local && !op->local_handle)
        strict_abort("%s of %zu bytes with no local handle", name, op->size);
    op->remote_ticket = strict_remote_ticket(remote);
    if (op->local_handle)
        op->local_ticket = strict_local_ticket(op->local_handle);
    strict_check_local(op);
    if (op->local_handle)
        op->local_distance = strict_self.card->slots[op->local_ticket.slot].distance;
    strict_lock_remote(op);
    op->remote_distance = op->endpoint->card->slots[op->remote_ticket.slot].distance;
    pthread_mutex_unlock(&op->endpoint->card->lock);
    bool is_transfer = op->kind == STRICT_PUT || op->kind == STRICT_GET;
    if (!is_transfer && (op->local_distance || op->remote_distance))
        strict_abort("%s on device memory", name);
}

static int post(struct strict_op *op, const handle_t *remote, bool needs_local)
{
    const char *name = strict_kind_names[op->kind];
    if (!strict_endpoint_exists(op->endpoint))
        strict_abort("%s on %s endpoint", name, op->endpoint ? "a foreign" : "a NULL");
    if (!op->callback && !strict_traits.flush)
        strict_abort("%s with no callback, and no flush to complete it", name);
    if (strict_traits.registration)
        take_handles(op, remote, needs_local);
    return strict_submit(op);
}

static bool is_offered(const struct strict_atomic *atomic)
{
    if (atomic->is_cswap)
        return strict_traits.cswap;
    for (size_t i = 0; i < ATOMICS; i++)
        if (atomics[i].op == atomic->op)
            return *atomics[i].offered;
    return false;
}

static int post_atomic(struct strict_op *op, const handle_t *remote, int flags)
{
    const char *name = strict_kind_names[op->kind];
    if (!is_offered(&op->atomic))
        strict_abort("%s with operation %#x, which is not offered", name, op->atomic.op);
    if (flags & ~(strict_traits.narrow ? MCA_BTL_ATOMIC_FLAG_32BIT : 0))
        strict_abort("%s with flags %#x, which are not offered", name, flags);
    op->atomic.narrow = flags & MCA_BTL_ATOMIC_FLAG_32BIT;
    op->atomic.address = op->remote;
    op->size = op->atomic.narrow ? 4 : 8;
    check_shape(op, op->size, op->size);
    return post(op, remote, op->kind != STRICT_ATOMIC);
}

/* Every entry point names these arguments alike. */
#define COMMON_FIELDS                                                                              \
    .endpoint = endpoint, .remote = remote, .callback = callback, .context = context, .data = data
#define LOCAL_FIELDS .local = local, .local_handle = local_handle

static int put(mca_btl_base_module_t *btl, endpoint_t *endpoint, void *local, uint64_t remote,
               handle_t *local_handle, handle_t *remote_handle, size_t size, int flags, int order,
               mca_btl_base_rdma_completion_fn_t callback, void *context, void *data)
{
    (void)flags, (void)order;
    struct strict_op op = {STRICT_PUT, COMMON_FIELDS, LOCAL_FIELDS, .size = size};
    check_shape(&op, btl->btl_put_alignment, btl->btl_put_limit);
    return post(&op, remote_handle, size > btl->btl_put_local_registration_threshold);
}

static int get(mca_btl_base_module_t *btl, endpoint_t *endpoint, void *local, uint64_t remote,
               handle_t *local_handle, handle_t *remote_handle, size_t size, int flags, int order,
               mca_btl_base_rdma_completion_fn_t callback, void *context, void *data)
{
    (void)flags, (void)order;
    struct strict_op op = {STRICT_GET, COMMON_FIELDS, LOCAL_FIELDS, .size = size};
    check_shape(&op, btl->btl_get_alignment, btl->btl_get_limit);
    return post(&op, remote_handle, size > btl->btl_get_local_registration_threshold);
}

static int update(mca_btl_base_module_t *btl, endpoint_t *endpoint, uint64_t remote,
                  handle_t *remote_handle, mca_btl_base_atomic_op_t operation, uint64_t operand,
                  int flags, int order, mca_btl_base_rdma_completion_fn_t callback, void *context,
                  void *data)
{
    (void)btl, (void)order;
    struct strict_op op = {STRICT_ATOMIC, COMMON_FIELDS,
                           .atomic = {.op = operation, .operand = operand}};
    return post_atomic(&op, remote_handle, flags);
}

static int fetch(mca_btl_base_module_t *btl, endpoint_t *endpoint, void *local, uint64_t remote,
                 handle_t *local_handle, handle_t *remote_handle,
                 mca_btl_base_atomic_op_t operation, uint64_t operand, int flags, int order,
                 mca_btl_base_rdma_completion_fn_t callback, void *context, void *data)
{
    (void)btl, (void)order;
    struct strict_op op = {STRICT_FETCH, COMMON_FIELDS, LOCAL_FIELDS,
                           .atomic = {.op = operation, .operand = operand}};
    return post_atomic(&op, remote_handle, flags);
}

static int cswap(mca_btl_base_module_t *btl, endpoint_t *endpoint, void *local, uint64_t remote,
                 handle_t *local_handle, handle_t *remote_handle, uint64_t compare, uint64_t value,
                 int flags, int order, mca_btl_base_rdma_completion_fn_t callback, void *context,
                 void *data)
{
    (void)btl, (void)order;
    struct strict_op op = {STRICT_CSWAP, COMMON_FIELDS, LOCAL_FIELDS,
                           .atomic = {.is_cswap = true, .compare = compare, .operand = value}};
    return post_atomic(&op, remote_handle, flags);
}

void strict_offer_operations(mca_btl_base_module_t *module)
{
    const struct strict_traits *t = &strict_traits;
    module->btl_put = t->put ? put : NULL;
    module->btl_get = t->get ? get : NULL;
    module->btl_atomic_op = t->nonfetching ? update : NULL;
    module->btl_atomic_fop = t->fetching ? fetch : NULL;
    module->btl_atomic_cswap = t->cswap ? cswap : NULL;
    module->btl_flags |= (t->put ? MCA_BTL_FLAGS_PUT : 0) | (t->get ? MCA_BTL_FLAGS_GET : 0) |
                         (t->nonfetching ? MCA_BTL_FLAGS_ATOMIC_OPS : 0) |
                         (t->fetching ? MCA_BTL_FLAGS_ATOMIC_FOPS : 0);
    module->btl_atomic_flags = (t->cswap ? MCA_BTL_ATOMIC_SUPPORTS_CSWAP : 0) |
                               (t->narrow ? MCA_BTL_ATOMIC_SUPPORTS_32BIT : 0) |
                               (t->glob ? MCA_BTL_ATOMIC_SUPPORTS_GLOB : 0);
    for (size_t i = 0; i < ATOMICS; i++)
        module->btl_atomic_flags |= *atomics[i].offered ? atomics[i].flag : 0;
}
