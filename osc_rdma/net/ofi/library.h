/* libfabric's few functions, found at run time, so that the plug-in also loads where there is none.
 * The rest of its interface is inline. */
#ifndef RX_NET_OFI_LIBRARY_H
#define RX_NET_OFI_LIBRARY_H

#include <rdma/fabric.h>
#include <rdma/fi_atomic.h>
#include <rdma/fi_cm.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_errno.h>
#include <rdma/fi_rma.h>

#include "core/base.h"

#define RX_FABRIC_FUNCTIONS(EACH)                                                                  \
    EACH(fi_dupinfo)                                                                               \
    EACH(fi_fabric) EACH(fi_freeinfo) EACH(fi_getinfo) EACH(fi_strerror) EACH(fi_version)

typedef struct {
#define RX_FABRIC_FIELD(name) __typeof__(name) *name; // NOLINT(bugprone-macro-parentheses)
    RX_FABRIC_FUNCTIONS(RX_FABRIC_FIELD)
#undef RX_FABRIC_FIELD
} rx_fabric_functions;

extern __attribute__((visibility("hidden"))) rx_fabric_functions rx_fabric;

/* Fills in the functions, from the MTL's libfabric if that has loaded one. */
bool rx_fabric_find(void);

#endif
