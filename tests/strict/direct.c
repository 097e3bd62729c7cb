#include "direct.h"

#include "ompi/communicator/communicator.h"
#include "ompi/mca/bml/base/base.h"
#include "opal/mca/btl/base/base.h"

#include <mpi.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

mca_btl_base_module_t *btl;

static int failures;
static mca_btl_base_module_finalize_fn_t finalize;
static bool finalized;

/* The check for leaks is worth nothing unless Open MPI itself calls it. */
static int note_finalize(mca_btl_base_module_t *module)
{
    finalized = true;
    return finalize(module);
}

void direct_start(void)
{
    MPI_Init(NULL, NULL);
    mca_btl_base_selected_module_t *selected;
    OPAL_LIST_FOREACH(selected, &mca_btl_base_modules_initialized, mca_btl_base_selected_module_t)
    {
        if (strcmp(selected->btl_component->btl_version.mca_component_name, "strict") == 0)
            btl = selected->btl_module;
    }
    expect(btl, "Open MPI did not load btl/strict");
    if (!btl)
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
}

int direct_finish(void)
{
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Allreduce(MPI_IN_PLACE, &failures, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    finalize = btl->btl_finalize;
    btl->btl_finalize = note_finalize;
    MPI_Finalize();
    expect(finalized, "MPI_Finalize did not end the module");
    if (rank == 0 && failures == 0)
        puts("ok");
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}

void expect(bool condition, const char *format, ...)
{
    if (condition)
        return;
    char text[1000];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    fprintf(stderr, "FAIL %s\n", text);
    failures++;
}

/* Through the BML, as a one-sided component finds it. */
endpoint_t *endpoint_of(int rank)
{
    const mca_bml_base_endpoint_t *all =
        mca_bml_base_get_endpoint(ompi_comm_peer_lookup(MPI_COMM_WORLD, rank));
    for (size_t i = 0; all && i < all->btl_rdma.arr_size; i++)
        if (all->btl_rdma.bml_btls[i].btl == btl)
            return all->btl_rdma.bml_btls[i].btl_endpoint;
    expect(false, "Open MPI does not offer btl/strict for rank %d", rank);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    return NULL;
}

handle_t *registered(void *base, size_t size)
{
    return btl->btl_register_mem(btl, MCA_BTL_ENDPOINT_ANY, base, size,
                                 MCA_BTL_REG_FLAG_ACCESS_ANY);
}

void completed(mca_btl_base_module_t *module, endpoint_t *endpoint, void *local, handle_t *handle,
               void *completion, void *data, int status)
{
    static unsigned long sequence;
    (void)module, (void)endpoint, (void)local, (void)handle, (void)data;
    struct completion *c = completion;
    *c = (struct completion){c->calls + 1, status, ++sequence};
}

int post_put(const struct transfer *t, struct completion *c)
{
    return btl->btl_put(btl, t->endpoint, t->local, t->remote, t->local_handle, t->remote_handle,
                        t->size, 0, MCA_BTL_NO_ORDER, completed, c, NULL);
}

int post_get(const struct transfer *t, struct completion *c)
{
    return btl->btl_get(btl, t->endpoint, t->local, t->remote, t->local_handle, t->remote_handle,
                        t->size, 0, MCA_BTL_NO_ORDER, completed, c, NULL);
}

int post_fetch(const struct transfer *t, mca_btl_base_atomic_op_t op, uint64_t operand,
               struct completion *c)
{
    int flags = t->size == 4 ? MCA_BTL_ATOMIC_FLAG_32BIT : 0;
    return btl->btl_atomic_fop(btl, t->endpoint, t->local, t->remote, t->local_handle,
                               t->remote_handle, op, operand, flags, MCA_BTL_NO_ORDER, completed, c,
                               NULL);
}

int post_cswap(const struct transfer *t, uint64_t compare, uint64_t value, struct completion *c)
{
    int flags = t->size == 4 ? MCA_BTL_ATOMIC_FLAG_32BIT : 0;
    return btl->btl_atomic_cswap(btl, t->endpoint, t->local, t->remote, t->local_handle,
                                 t->remote_handle, compare, value, flags, MCA_BTL_NO_ORDER,
                                 completed, c, NULL);
}

bool is_busy(int code)
{
    return code == OPAL_ERR_OUT_OF_RESOURCE || code == OPAL_ERR_TEMP_OUT_OF_RESOURCE;
}

void progress(void)
{
    btl->btl_component->btl_progress();
}
