#include "net/btl/bml.h"

#include <stdlib.h>

#include <ompi/mca/bml/base/base.h>
#include <ompi/proc/proc.h>
#include <opal/mca/btl/base/base.h>

#include "core/threads/mutex.h"
#include "host/sampled_peers.h"

/* Only a PML that uses the BTLs has a callback on their tags. Its name would not tell, since that
 * may be a wrapper's, such as pml/monitoring. */
bool rx_bml_serves_pml(void)
{
    return mca_btl_base_active_message_trigger[MCA_BTL_TAG_PML + 1].cbfunc != NULL;
}

/* Only Open MPI 5.0.9 and later have this symbol. */
extern __attribute__((weak, visibility("default"))) bool
    ompi_osc_base_requires_world; // NOLINT(readability-redundant-declaration)

void rx_bml_start(bool progress_threads, bool mpi_threads)
{
    if (!&ompi_osc_base_requires_world || mca_bml_base_init(progress_threads, mpi_threads))
        return;
    opal_list_t *modules = &mca_btl_base_modules_initialized;
    for (opal_list_item_t *item = opal_list_get_first(modules); item != opal_list_get_end(modules);
         item = opal_list_get_next(item)) {
        const rx_btl *btl = ((mca_btl_base_selected_module_t *)item)->btl_module;
        if (btl->btl_flags & MCA_BTL_FLAGS_SINGLE_ADD_PROCS)
            ompi_osc_base_requires_world = true;
    }
}

/* Shared-memory BTLs number their endpoints in order of addition, and every process must get the
 * same numbers. A PML that uses no BTLs has added none. */
static void connect_node(void)
{
    static rx_mutex mutex;
    static bool done;
    rx_mutex_enter(&mutex);
    size_t count = 0;
    ompi_proc_t **procs = done ? NULL : ompi_proc_get_allocated(&count);
    for (size_t i = 0; procs && i < count; i++) {
        if (procs[i] == ompi_proc_local() || OPAL_PROC_ON_LOCAL_NODE(procs[i]->super.proc_flags))
            mca_bml_base_get_endpoint(procs[i]);
    }
    free(procs);
    done = true;
    rx_mutex_leave(&mutex);
}

/* Makes the endpoints if need be, from the addresses that the launcher has. That is safe in a
 * callback, where the PML does it too. */
static mca_bml_base_endpoint_t *endpoints_of(ompi_group_t *group, int rank)
{
    return mca_bml_base_get_endpoint(ompi_group_peer_lookup(group, rank));
}

bool rx_bml_connect(ompi_group_t *group)
{
    if (!mca_bml_base_inited())
        return false;
    connect_node();
    for (int rank = 0; rank < ompi_group_size(group); rank++) {
        if (rx_is_sampled_peer(group, rank))
            endpoints_of(group, rank);
    }
    return true;
}

rx_btl *rx_bml_send_endpoint(ompi_group_t *group, int rank, rx_btl_endpoint **endpoint)
{
    const mca_bml_base_endpoint_t *all = endpoints_of(group, rank);
    if (!all || all->btl_send.arr_size == 0)
        return NULL;
    *endpoint = all->btl_send.bml_btls[0].btl_endpoint;
    return all->btl_send.bml_btls[0].btl;
}

rx_btl_endpoint *rx_bml_rdma_endpoint(ompi_group_t *group, int rank, const rx_btl *btl)
{
    const mca_bml_base_endpoint_t *all = endpoints_of(group, rank);
    for (size_t i = 0; all && i < all->btl_rdma.arr_size; i++) {
        if (all->btl_rdma.bml_btls[i].btl == btl)
            return all->btl_rdma.bml_btls[i].btl_endpoint;
    }
    return NULL;
}
