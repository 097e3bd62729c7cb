/* UCP in a build without UCX: it serves no group. */
#include "net/ucp/ucp.h"

const bool rx_ucp_is_built = false;

static bool serves(ompi_group_t *group)
{
    (void)group;
    return false;
}

const rx_carrier rx_ucp_carrier = {.name = "ucp", .reaches = serves};

void rx_ucp_configure(rx_offload offload, bool on_one_node)
{
    (void)offload;
    (void)on_one_node;
}

rx_rma *rx_ucp_find_rma(ompi_group_t *group)
{
    (void)group;
    return NULL;
}

void rx_ucp_forget(void)
{
}
