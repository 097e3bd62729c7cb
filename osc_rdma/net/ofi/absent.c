/* libfabric in a build without it: it serves no group. */
#include "net/ofi/ofi.h"

static bool serves(ompi_group_t *group)
{
    (void)group;
    return false;
}

const rx_carrier rx_ofi_carrier = {.name = "libfabric", .reaches = serves};

void rx_ofi_configure(bool is_allowed, rx_offload offload, bool on_one_node)
{
    (void)is_allowed;
    (void)offload;
    (void)on_one_node;
}

rx_rma *rx_ofi_find_rma(ompi_group_t *group)
{
    (void)group;
    return NULL;
}

void rx_ofi_forget(void)
{
}
