#include "host/btl_versions.h"

#include <ompi/mca/bml/base/base.h>
#include <opal/mca/btl/btl.h>
#include <stdio.h>

#include "host/parameters.h"

#if OMPI_MAJOR_VERSION >= 5
#define LAST_PARAMETER "accelerator_max_send_size"
#else
#define LAST_PARAMETER "cuda_max_send_size"
#endif

/* The address of a BTL's parameter, which is a field of its module; 0 if it has no such
 * parameter. */
static uint64_t address_of(const char *btl, const char *parameter)
{
    char name[64];
    (void)snprintf(name, sizeof name, "btl_%s_%s", btl, parameter);
    return rx_address(rx_parameter_storage(name, NULL));
}

bool rx_abi_btls_match(void)
{
    static const char *const names[] = {"self", "tcp", "sm", "vader", "ofi", "uct"};
#if OMPI_MAJOR_VERSION >= 5 || OPAL_CUDA_SUPPORT
    const uint64_t before_flush = offsetof(mca_btl_base_module_t, btl_flush) - sizeof(size_t);
#else
    const uint64_t before_flush = 0;
#endif
    if (mca_bml_base_endpoint_t_class.cls_sizeof != sizeof(mca_bml_base_endpoint_t))
        return false;
    for (size_t i = 0; i < RX_COUNT_OF(names); i++) {
        uint64_t first = address_of(names[i], "exclusivity");
        if (first)
            return address_of(names[i], LAST_PARAMETER) ==
                   (before_flush
                        ? first - offsetof(mca_btl_base_module_t, btl_exclusivity) + before_flush
                        : 0);
    }
    return true;
}
