#include "host/alloc_mem.h"

#include <dlfcn.h>
#include <string.h>

#include "host/ompi.h"

#include <ompi/runtime/mpiruntime.h>
#include <opal/mca/mpool/base/base.h>

enum {
    PRIORITY = 51 /* the least that beats the C library's */
};

#define HINT "mpool=rdmax"

static rx_allocator allocator;
static void *adopted; /* the answer to Open MPI's next request */
static mca_base_component_list_item_t *entry;

static void *on_allocate(mca_mpool_base_module_t *pool, size_t size, size_t alignment,
                         uint32_t flags)
{
    (void)pool;
    (void)flags;
    return adopted ? adopted : allocator.allocate(size, alignment);
}

static void on_free(mca_mpool_base_module_t *pool, void *block)
{
    (void)pool;
    allocator.release(block);
}

static mca_mpool_base_module_t module = {.mpool_alloc = on_allocate, .mpool_free = on_free};

/* Whether an MPI_Alloc_mem is ours to serve. Any other hint asks for some other pool's memory.
 * While MPI starts, the caller is a BTL, whose buffers would outlast the plug-in. */
static bool is_asked_for(const char *hints)
{
    if (hints && *hints)
        return strstr(hints, HINT);
    return allocator.without_hint && ompi_mpi_state != OMPI_MPI_STATE_INIT_STARTED;
}

static int on_query(const char *hints, int *priority, mca_mpool_base_module_t **found)
{
    if (!is_asked_for(hints))
        return OPAL_ERR_NOT_AVAILABLE;
    *priority = PRIORITY;
    *found = &module;
    return OPAL_SUCCESS;
}

static mca_mpool_base_component_t component = {
    .mpool_version = {.mca_component_name = "rdmax"},
    .mpool_query = on_query,
};

void rx_alloc_mem_serve(rx_allocator wanted)
{
    if (entry || !mca_base_framework_is_open(&opal_mpool_base_framework))
        return;
    allocator = wanted;
    module.mpool_component = &component;
    entry = OBJ_NEW(mca_base_component_list_item_t);
    entry->cli_component = &component.mpool_version;
    opal_list_append(&opal_mpool_base_framework.framework_components, &entry->super);
}

void rx_alloc_mem_adopt(void *block, size_t size)
{
    adopted = block;
    mca_mpool_base_alloc(size, NULL, HINT);
    adopted = NULL;
}

void rx_alloc_mem_forget(bool blocks_are_left)
{
    Dl_info own;
    if (blocks_are_left && dladdr(&allocator, &own))
        dlopen(own.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
    if (!entry)
        return;
    opal_list_remove_item(&opal_mpool_base_framework.framework_components, &entry->super);
    OBJ_RELEASE(entry);
    entry = NULL;
}
