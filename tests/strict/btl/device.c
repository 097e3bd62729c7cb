/* What the card can do with the memory of accelerator/guarded, which only Open MPI 5.0 loads. */
#include "strict.h"

#if OPAL_MAJOR_VERSION >= 5
#include "device/guarded.h"
#include "opal/mca/accelerator/accelerator.h"

uint32_t strict_device_flags(void)
{
    return strict_traits.device ? MCA_BTL_FLAGS_ACCELERATOR_RDMA : 0;
}

bool strict_device_admits(const void *base, uint64_t *distance)
{
    int id;
    uint64_t flags;
    bool on_device = opal_accelerator.check_addr(base, &id, &flags) > 0;
    if (on_device && !strict_traits.device)
        strict_abort("registration of device memory at %p, which is not advertised", base);
    *distance = on_device ? GUARDED_DISTANCE : 0;
    return !on_device || strict_traits.device_registers;
}
#else
uint32_t strict_device_flags(void)
{
    return 0;
}

bool strict_device_admits(const void *base, uint64_t *distance)
{
    (void)base;
    *distance = 0;
    return true;
}
#endif
