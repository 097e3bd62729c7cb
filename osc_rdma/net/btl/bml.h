/* The BTLs' endpoints, from Open MPI's layer that manages them. */
#ifndef RX_NET_BTL_BML_H
#define RX_NET_BTL_BML_H

#include "host/btl_versions.h"

typedef mca_btl_base_module_t rx_btl;
typedef struct mca_btl_base_endpoint_t rx_btl_endpoint;

/* Whether the PML sends over BTLs, and so over no faster network than they are. */
bool rx_bml_serves_pml(void);

/* Called while components start. From 5.0.9 on, Open MPI leaves it to a one-sided component to
 * start the BTLs if the PML has not. In earlier versions it would be too late for that here. */
void rx_bml_start(bool progress_threads, bool mpi_threads);

/* Makes the endpoints of this process's sampled peers in a group. The lookups below make any other.
 * Returns false if this process has no BTLs. */
bool rx_bml_connect(ompi_group_t *group);

/* The best BTL that sends to a rank, or NULL. */
rx_btl *rx_bml_send_endpoint(ompi_group_t *group, int rank, rx_btl_endpoint **endpoint);

/* NULL if `btl` does not reach the rank. */
rx_btl_endpoint *rx_bml_rdma_endpoint(ompi_group_t *group, int rank, const rx_btl *btl);

/* Whether a refusal means "not now". */
RX_INLINE bool rx_btl_is_busy(int code)
{
    return code == OPAL_ERR_OUT_OF_RESOURCE || code == OPAL_ERR_TEMP_OUT_OF_RESOURCE ||
           code == OPAL_ERR_RESOURCE_BUSY;
}

#endif
