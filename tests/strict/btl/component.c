/* What Open MPI sees: the component, its one module, and the exchange of addresses. */
#include "strict.h"

#include "opal/util/proc.h"
#if OPAL_MAJOR_VERSION >= 5
#include "opal/mca/pmix/pmix-internal.h"
#define EVERY_NODE PMIX_GLOBAL
#define COMPLETES_REMOTELY MCA_BTL_FLAGS_RDMA_REMOTE_COMPLETION
#else
#include "opal/mca/pmix/pmix.h"
#define EVERY_NODE OPAL_PMIX_GLOBAL
#define COMPLETES_REMOTELY 0
#endif

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct address {
    pid_t pid;
    int fd;
};

__attribute__((visibility("default"))) extern mca_btl_base_component_t mca_btl_strict_component;

mca_btl_base_module_t strict_module;

void strict_abort(const char *format, ...)
{
    char text[400];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    fprintf(stderr, "btl/strict: rank %u, btl_strict_seed %llu: %s\n", OPAL_PROC_MY_NAME.vpid,
            (unsigned long long)strict_seed(), text);
    abort();
}

static int publish_address(int fd)
{
    struct address address = {getpid(), fd};
    int code;
    OPAL_MODEX_SEND(code, EVERY_NODE, &mca_btl_strict_component.btl_version, &address,
                    sizeof address);
    return code;
}

static struct mca_btl_base_endpoint_t *reach(opal_proc_t *proc)
{
    if (proc == opal_proc_local_get())
        return &strict_self;
    uint8_t *bytes = NULL;
    size_t size = 0;
    int code;
    OPAL_MODEX_RECV(code, &mca_btl_strict_component.btl_version, &proc->proc_name, &bytes, &size);
    const struct address *address = (void *)bytes;
    bool found = code == OPAL_SUCCESS && address && size == sizeof *address;
    struct mca_btl_base_endpoint_t *endpoint =
        found ? strict_endpoint_open(address->pid, address->fd) : NULL;
    free(bytes);
    return endpoint;
}

static int add_procs(mca_btl_base_module_t *btl, size_t count, opal_proc_t **procs,
                     struct mca_btl_base_endpoint_t **endpoints, opal_bitmap_t *reachable)
{
    (void)btl;
    for (size_t i = 0; i < count; i++) {
        endpoints[i] = reach(procs[i]);
        if (endpoints[i] && reachable)
            opal_bitmap_set_bit(reachable, (int)i);
    }
    return OPAL_SUCCESS;
}

/* Endpoints last until the module ends, so that they can be looked up with no lock. */
static int del_procs(mca_btl_base_module_t *btl, size_t count, opal_proc_t **procs,
                     struct mca_btl_base_endpoint_t **endpoints)
{
    (void)btl, (void)count, (void)procs, (void)endpoints;
    return OPAL_SUCCESS;
}

static int finalize(mca_btl_base_module_t *btl)
{
    (void)btl;
    strict_check_idle();
    strict_check_leaks();
    strict_card_destroy();
    return OPAL_SUCCESS;
}

static void describe_module(void)
{
    const struct strict_traits *t = &strict_traits;
    strict_module = (mca_btl_base_module_t){
        .btl_component = &mca_btl_strict_component,
        .btl_eager_limit = 4096, /* ob1 checks it even where there is no send */
        .btl_exclusivity = MCA_BTL_EXCLUSIVITY_LOW,
        .btl_latency = 1,
        .btl_bandwidth = 1,
        .btl_flags = t->flush ? MCA_BTL_FLAGS_RDMA_FLUSH : COMPLETES_REMOTELY,
        .btl_flush = t->flush ? strict_flush : NULL,
        .btl_put_limit = t->put_limit ? t->put_limit : SIZE_MAX,
        .btl_get_limit = t->get_limit ? t->get_limit : SIZE_MAX,
        .btl_put_alignment = t->put_alignment,
        .btl_get_alignment = t->get_alignment,
        .btl_add_procs = add_procs,
        .btl_del_procs = del_procs,
        .btl_finalize = finalize,
    };
    if (t->registration) {
        strict_module.btl_register_mem = strict_register;
        strict_module.btl_deregister_mem = strict_deregister;
        strict_module.btl_registration_handle_size = t->handle_size;
        strict_module.btl_put_local_registration_threshold = t->put_threshold;
        strict_module.btl_get_local_registration_threshold = t->get_threshold;
    }
    strict_module.btl_flags |= strict_device_flags();
    strict_offer_operations(&strict_module);
}

static mca_btl_base_module_t **init(int *count, bool progress_threads, bool mpi_threads)
{
    (void)progress_threads, (void)mpi_threads;
    strict_settings_draw();
    strict_queue_start(strict_mix(strict_seed()) ^ strict_mix(~(uint64_t)OPAL_PROC_MY_NAME.vpid));
    describe_module();
    mca_btl_base_module_t **modules = malloc(sizeof(mca_btl_base_module_t *));
    if (!modules || publish_address(strict_card_create()) != OPAL_SUCCESS)
        strict_abort("cannot publish the card's address");
    modules[0] = &strict_module;
    *count = 1;
    return modules;
}

static int register_parameters(void)
{
    strict_settings_register(&mca_btl_strict_component.btl_version);
    return OPAL_SUCCESS;
}

mca_btl_base_component_t mca_btl_strict_component = {
    .btl_version = {MCA_BTL_DEFAULT_VERSION("strict"),
                    .mca_register_component_params = register_parameters},
    .btl_init = init,
    .btl_progress = strict_progress,
};
