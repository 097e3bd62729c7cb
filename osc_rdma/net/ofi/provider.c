#include "net/ofi/provider.h"

#include <string.h>

#include "host/fabric.h"

/* Asked for less than 1.18, EFA leaves the RDMA of its older NICs off. The structures that we fill
 * in are the same up to that version, whatever headers we were built with. */
static uint32_t api_version(void)
{
    return (uint32_t)rx_min(rx_fabric.fi_version(), FI_VERSION(1, 18));
}

/* The hints list every mode that we can obey. `like` names a provider and a NIC, or is NULL. */
static struct fi_info *ask_for(uint64_t capabilities, const struct fi_info *like)
{
    struct fi_info *hints = rx_fabric.fi_dupinfo(NULL), *found = NULL;
    if (!hints)
        return NULL;
    hints->caps = capabilities;
    hints->mode = FI_CONTEXT | FI_CONTEXT2;
    hints->ep_attr->type = FI_EP_RDM;
    hints->domain_attr->threading = FI_THREAD_DOMAIN;
    hints->domain_attr->resource_mgmt = FI_RM_ENABLED;
    hints->domain_attr->mr_mode =
        FI_MR_LOCAL | FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY | FI_MR_ENDPOINT;
    if (capabilities & FI_HMEM)
        hints->domain_attr->mr_mode |= FI_MR_HMEM;
    if (capabilities & FI_RMA)
        hints->tx_attr->op_flags = FI_DELIVERY_COMPLETE;
    if (like) {
        hints->addr_format = like->addr_format;
        hints->fabric_attr->prov_name = strdup(like->fabric_attr->prov_name);
    } else {
        hints->tx_attr->msg_order = hints->rx_attr->msg_order = FI_ORDER_SAS;
    }
    int code = rx_fabric.fi_getinfo(api_version(), NULL, NULL, 0, hints, &found);
    rx_fabric.fi_freeinfo(hints);
    return code ? NULL : found;
}

static bool is_like(const struct fi_info *one, const struct fi_info *other)
{
    return !strcmp(one->fabric_attr->prov_name, other->fabric_attr->prov_name) &&
           !strcmp(one->fabric_attr->name, other->fabric_attr->name) &&
           !strcmp(one->domain_attr->name, other->domain_attr->name);
}

static struct fi_info *find_like(const struct fi_info *theirs, uint64_t capabilities)
{
    struct fi_info *list = ask_for(capabilities, theirs), *each = list;
    while (each && !is_like(each, theirs))
        each = each->next;
    struct fi_info *copy = each ? rx_fabric.fi_dupinfo(each) : NULL;
    rx_fabric.fi_freeinfo(list);
    return copy;
}

struct fi_info *rx_ofi_find_provider(uint64_t wanted)
{
    static const uint64_t wishes[] = {FI_HMEM | FI_RMA | FI_ATOMIC, FI_HMEM | FI_RMA,
                                      FI_RMA | FI_ATOMIC, FI_RMA, 0};
    struct fi_info *all = ask_for(FI_MSG | FI_TAGGED | FI_DIRECTED_RECV, NULL), *theirs = all;
    while (theirs && !rx_ompi_allows_provider(theirs->fabric_attr->prov_name))
        theirs = theirs->next;
    theirs = theirs ? rx_ompi_choose_nic(theirs) : NULL;
    struct fi_info *ours = NULL;
    for (size_t i = 0; theirs && !ours && i < RX_COUNT_OF(wishes); i++) {
        if (!(wishes[i] & ~wanted))
            ours = find_like(theirs, FI_MSG | wishes[i]);
    }
    rx_fabric.fi_freeinfo(all);
    return ours;
}
