/* libfabric in a build without it: it serves no group. */
#include "net/ofi/ofi.h"

static bool serves(ompi_group_t *group)
{
    (void)group;
    return false;
}

const rx_carrier rx_ofi_carrier = {.name = "libfabric", .reaches = serves};

void rx_ofi_configure(rx_ofi_settings settings)
{
    (void)settings;
}

rx_rma *rx_ofi_find_rma(ompi_group_t *group)
{
    (void)group;
    return NULL;
}

bool rx_ofi_emulates_atomics(struct fi_info *info)
{
    (void)info;
    return false;
}

void rx_ofi_forget(void)
{
}
