/* The accelerator plug-in that guarded.h describes. It aborts on a call that a driver could refuse.
 *
 * An allocation starts on a page, and is followed by at least one page that is no device memory. */
#include "guarded.h"

#include "opal_config.h"

#if OPAL_MAJOR_VERSION >= 5
#include "host/cuda.h"
#include "opal/constants.h"
#include "opal/mca/accelerator/accelerator.h"
#include "opal/mca/base/mca_base_var.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MAX_BLOCKS = 1024
};

struct block {
    char *base;
    size_t size;
};

__attribute__((visibility(
    "default"))) extern opal_accelerator_base_component_t mca_accelerator_guarded_component;

static bool enabled, like_rocm;
static char *arena;
static atomic_bool in_use;
__attribute__((visibility("default"))) struct guarded_counts guarded_counts;

/* `lock` covers the rest. Addresses are never used twice, so a stale one still faults. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct block blocks[MAX_BLOCKS];
static size_t block_count, arena_used;

static _Noreturn void refuse(const char *why, const void *address, size_t size)
{
    fprintf(stderr, "accelerator/guarded: %s: %zu bytes at %p\n", why, size, address);
    abort();
}

static void check_id(int id, const void *address, size_t size)
{
    if (id != GUARDED_DEVICE && id != MCA_ACCELERATOR_NO_DEVICE_ID)
        refuse("there is no such device", address, size);
}

/* The block has no base if the address is the host's. */
static struct block block_of(const void *address)
{
    struct block found = {0};
    if ((uintptr_t)address - (uintptr_t)arena >= GUARDED_DISTANCE)
        return found;
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < block_count && !found.base; i++)
        if ((uintptr_t)address - (uintptr_t)blocks[i].base < blocks[i].size)
            found = blocks[i];
    pthread_mutex_unlock(&lock);
    return found;
}

static int check_addr(const void *address, int *id, uint64_t *flags)
{
    bool on_device = block_of(address).base;
    guarded_counts.questions++;
    *id = on_device ? GUARDED_DEVICE : MCA_ACCELERATOR_NO_DEVICE_ID;
    *flags = 0;
    return on_device;
}

/* Where the bytes are. */
static char *locate(int id, const void *address, size_t size)
{
    struct block block = block_of(address);
    if (!block.base)
        return (char *)address;
    check_id(id, address, size);
    if (size > (size_t)(block.base + block.size - (const char *)address))
        refuse("a copy runs past its allocation", address, size);
    return (char *)address + GUARDED_DISTANCE;
}

static int copy(int to_id, int from_id, void *to, const void *from, size_t size,
                opal_accelerator_transfer_type_t type)
{
    if (size == 0)
        return OPAL_SUCCESS;
    char *real_to = locate(to_id, to, size);
    const char *real_from = locate(from_id, from, size);
    if (type != MCA_ACCELERATOR_TRANSFER_UNSPEC)
        refuse("a copy names its direction, so that ROCm would make it with the CPU", to, size);
    memmove(real_to, real_from, size);
    guarded_counts.copies++;
    return OPAL_SUCCESS;
}

/* Gives NULL where CUDA's driver would refuse the side. */
static char *locate_rows(const rx_cuda_side *side, const rx_cuda_rows *rows)
{
    size_t reach = (rows->rows - 1) * side->pitch + rows->row_bytes;
    if (side->pitch < rows->row_bytes || side->pitch > INT32_MAX)
        return NULL;
    if (side->kind == RX_CUDA_HOST)
        return block_of(side->host).base ? NULL : side->host;
    char *start = arena + (side->device - (uintptr_t)arena);
    struct block block = block_of(start);
    bool fits = block.base && reach <= (size_t)(block.base + block.size - start);
    return side->kind == RX_CUDA_UNIFIED && fits ? start + GUARDED_DISTANCE : NULL;
}

/* These two stand in for CUDA's driver. Nothing moves until the stream is waited for. */
static _Thread_local rx_cuda_rows queued;

__attribute__((visibility("default"))) int cuMemcpy2DAsync_v2(const rx_cuda_rows *rows,
                                                              uintptr_t stream)
{
    if (queued.rows || stream != RX_CUDA_THREAD_STREAM)
        refuse("a copy is under way, or the stream is unknown", NULL, rows->row_bytes);
    if (like_rocm || !locate_rows(&rows->from, rows) || !locate_rows(&rows->to, rows))
        return 1;
    queued = *rows;
    return 0;
}

__attribute__((visibility("default"))) int cuStreamSynchronize(uintptr_t stream)
{
    if (stream != RX_CUDA_THREAD_STREAM || !queued.rows)
        refuse("there is nothing to wait for", NULL, 0);
    char *to = locate_rows(&queued.to, &queued), *from = locate_rows(&queued.from, &queued);
    for (size_t row = 0; row < queued.rows; row++)
        memcpy(to + row * queued.to.pitch, from + row * queued.from.pitch, queued.row_bytes);
    queued.rows = 0;
    guarded_counts.copies++;
    return 0;
}

static int allocate(int id, void **address, size_t size)
{
    size_t page = (size_t)getpagesize();
    check_id(id, NULL, size);
    if (size == 0 || size >= GUARDED_DISTANCE)
        return OPAL_ERR_BAD_PARAM;
    size_t taken = (size + page - 1) / page * page + page;
    pthread_mutex_lock(&lock);
    bool fits = block_count < MAX_BLOCKS && taken <= GUARDED_DISTANCE - arena_used;
    if (fits) {
        *address = arena + arena_used;
        blocks[block_count++] = (struct block){*address, size};
        arena_used += taken;
        in_use = true;
    }
    pthread_mutex_unlock(&lock);
    return fits ? OPAL_SUCCESS : OPAL_ERR_OUT_OF_RESOURCE;
}

static int release(int id, void *address)
{
    check_id(id, address, 0);
    pthread_mutex_lock(&lock);
    size_t i = 0;
    while (i < block_count && blocks[i].base != address)
        i++;
    if (i == block_count)
        refuse("what is released is no allocation", address, 0);
    madvise(blocks[i].base + GUARDED_DISTANCE, blocks[i].size, MADV_DONTNEED);
    blocks[i] = blocks[--block_count];
    pthread_mutex_unlock(&lock);
    return OPAL_SUCCESS;
}

static int get_address_range(int id, const void *address, void **base, size_t *size)
{
    check_id(id, address, 0);
    struct block block = block_of(address);
    *base = block.base;
    *size = block.size;
    return block.base ? OPAL_SUCCESS : OPAL_ERR_BAD_PARAM;
}

static int get_buffer_id(int id, const void *address, opal_accelerator_buffer_id_t *buffer)
{
    check_id(id, address, 0);
    *buffer = (uintptr_t)block_of(address).base;
    return *buffer ? OPAL_SUCCESS : OPAL_ERR_BAD_PARAM;
}

/* Stands in for CUDA's driver. With ROCm there is none to ask. */
__attribute__((visibility("default"))) int cuCtxGetCurrent(void **context)
{
    *context = in_use && !like_rocm ? arena : NULL;
    return 0;
}

/* As with CUDA on Open MPI 6.0, asking makes a context, which a descriptor stands for here. */
static int get_device(int *id)
{
    if (!atomic_exchange(&in_use, true))
        memfd_create("device-context", MFD_CLOEXEC);
    *id = GUARDED_DEVICE;
    return OPAL_SUCCESS;
}

static int get_pci_address(int id, opal_accelerator_pci_attr_t *address)
{
    (void)id, (void)address;
    return OPAL_ERR_NOT_IMPLEMENTED;
}

/* pml/ob1 makes streams and events when it starts, and uses them only with btl/smcuda. */
static int create_stream(int id, opal_accelerator_stream_t **stream)
{
    (void)id;
    *stream = OBJ_NEW(opal_accelerator_stream_t);
    return *stream ? OPAL_SUCCESS : OPAL_ERR_OUT_OF_RESOURCE;
}

#if OMPI_MAJOR_VERSION >= 6
static int create_event(int id, opal_accelerator_event_t **event, bool shared)
{
    (void)shared;
#else
static int create_event(int id, opal_accelerator_event_t **event)
{
#endif
    (void)id;
    *event = OBJ_NEW(opal_accelerator_event_t);
    return *event ? OPAL_SUCCESS : OPAL_ERR_OUT_OF_RESOURCE;
}

static opal_accelerator_base_module_t module = {
    .check_addr = check_addr,
    .create_stream = create_stream,
    .create_event = create_event,
    .mem_copy = copy,
    .mem_move = copy,
    .mem_alloc = allocate,
    .mem_release = release,
    .get_address_range = get_address_range,
    .get_device = get_device,
    .get_device_pci_attr = get_pci_address,
    .get_buffer_id = get_buffer_id,
};

/* Open MPI prefers any accelerator to none, and other tests see this plug-in too. */
static opal_accelerator_base_module_t *init(void)
{
    if (!enabled)
        return NULL;
    arena = mmap(NULL, 2 * GUARDED_DISTANCE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE,
                 -1, 0);
    if (arena == MAP_FAILED ||
        mprotect(arena + GUARDED_DISTANCE, GUARDED_DISTANCE, PROT_READ | PROT_WRITE) != 0)
        refuse("cannot reserve addresses", NULL, 2 * GUARDED_DISTANCE);
    return &module;
}

static void finalize(opal_accelerator_base_module_t *unused)
{
    (void)unused;
    if (block_count > 0)
        refuse("an allocation leaked", blocks[0].base, blocks[0].size);
    munmap(arena, 2 * GUARDED_DISTANCE);
}

static int register_parameters(void)
{
    mca_base_component_var_register(&mca_accelerator_guarded_component.base_version, "enable",
                                    "Whether the simulated device is offered",
                                    MCA_BASE_VAR_TYPE_BOOL, NULL, 0, 0, OPAL_INFO_LVL_9,
                                    MCA_BASE_VAR_SCOPE_READONLY, &enabled);
    mca_base_component_var_register(&mca_accelerator_guarded_component.base_version, "like_rocm",
                                    "Whether nothing tells that a process has used the device",
                                    MCA_BASE_VAR_TYPE_BOOL, NULL, 0, 0, OPAL_INFO_LVL_9,
                                    MCA_BASE_VAR_SCOPE_READONLY, &like_rocm);
    return OPAL_SUCCESS;
}

opal_accelerator_base_component_t mca_accelerator_guarded_component = {
    .base_version = {OPAL_ACCELERATOR_BASE_VERSION_1_0_0, .mca_component_name = "guarded",
                     .mca_register_component_params = register_parameters},
    .accelerator_init = init,
    .accelerator_finalize = finalize,
};
#endif
