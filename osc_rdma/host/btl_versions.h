/* What differs between the versions of Open MPI's BTL interface. */
#ifndef RX_HOST_BTL_VERSIONS_H
#define RX_HOST_BTL_VERSIONS_H

#include "host/ompi.h"

#include <opal/mca/btl/btl.h>

#define RX_UNUSED __attribute__((unused))

#if OMPI_MAJOR_VERSION >= 5

/* The parameters of a callback for messages. It may read only `descriptor`. */
#define RX_BTL_RECEIVE_PARAMETERS                                                                  \
    RX_UNUSED mca_btl_base_module_t *btl, const mca_btl_base_receive_descriptor_t *descriptor

/* Whether a put's callback, with these flags, says that it has landed. */
#define RX_BTL_COMPLETES_REMOTELY(flags) ((flags)&MCA_BTL_FLAGS_RDMA_REMOTE_COMPLETION)
#define RX_BTL_REACHES_DEVICES(flags)                                                              \
    (((flags)&MCA_BTL_FLAGS_ACCELERATOR_RDMA) == MCA_BTL_FLAGS_ACCELERATOR_RDMA)

/* Whether btl/ofi may pick libfabric's net provider. */
#define RX_BTL_OFI_TAKES_NET false

#else

#define RX_BTL_RECEIVE_PARAMETERS                                                                  \
    RX_UNUSED mca_btl_base_module_t *btl, RX_UNUSED mca_btl_base_tag_t tag,                        \
        mca_btl_base_descriptor_t *descriptor, RX_UNUSED void *context
#define RX_BTL_COMPLETES_REMOTELY(flags) true
#define RX_BTL_REACHES_DEVICES(flags) false
#define RX_BTL_OFI_TAKES_NET true

#endif

/* Whether a BTL's fields lie where we take them to. That depends on Open MPI's support for CUDA,
 * and no class shows it. */
bool rx_abi_btls_match(void);

#endif
