#include "host/device.h"

#include <string.h>

bool rx_devices;

#if OMPI_MAJOR_VERSION >= 5
#include <opal/mca/accelerator/accelerator.h>
#include <opal/mca/accelerator/base/base.h>

static _Atomic bool seen; /* the program has shown us device memory */
static bool always_has_device;

/* With CUDA a process has a device once it has used one, which may be before MPI starts. With ROCm
 * every process on a node with a GPU has one from the start, so that tells nothing. */
void rx_devices_find(void)
{
    int device;
    int code = opal_accelerator.get_device ? opal_accelerator.get_device(&device)
                                           : OPAL_ERR_NOT_IMPLEMENTED;
    const char *name = opal_accelerator_base_selected_component.base_version.mca_component_name;
    rx_devices = code != OPAL_ERR_NOT_IMPLEMENTED;
    always_has_device = code == OPAL_SUCCESS && strcmp(name, "cuda") != 0;
}

bool rx_device_is_in_use(void)
{
    int device;
    return rx_devices &&
           (seen || (!always_has_device && opal_accelerator.get_device(&device) == OPAL_SUCCESS));
}

static bool locate(uint64_t address, int *device)
{
    uint64_t flags = 0;
    *device = MCA_ACCELERATOR_NO_DEVICE_ID;
    return opal_accelerator.check_addr(rx_pointer(address), device, &flags) > 0;
}

bool rx_device_ask(uint64_t address)
{
    int device;
    bool on_device = locate(address, &device);
    if (on_device && !seen)
        seen = true;
    return on_device;
}

rx_status rx_device_copy(uint64_t to, uint64_t from, uint64_t bytes)
{
    int target, source;
    bool to_device = locate(to, &target), from_device = locate(from, &source);
    if (!to_device && !from_device) {
        memmove(rx_pointer(to), rx_pointer(from), bytes);
        return RX_OK;
    }
    /* Given a direction, ROCm makes small copies with the CPU. */
    int code = opal_accelerator.mem_copy(target, source, rx_pointer(to), rx_pointer(from), bytes,
                                         MCA_ACCELERATOR_TRANSFER_UNSPEC);
    return code == OPAL_SUCCESS ? RX_OK : RX_ERR_TRANSPORT;
}

uint64_t rx_device_allocate(size_t bytes)
{
    void *memory = NULL;
    int code = opal_accelerator.mem_alloc(MCA_ACCELERATOR_NO_DEVICE_ID, &memory, bytes);
    return code == OPAL_SUCCESS ? rx_address(memory) : 0;
}

void rx_device_free(uint64_t address)
{
    opal_accelerator.mem_release(MCA_ACCELERATOR_NO_DEVICE_ID, rx_pointer(address));
}

#else /* All memory is the host's. */

void rx_devices_find(void)
{
    rx_devices = false;
}

bool rx_device_is_in_use(void)
{
    return false;
}

bool rx_device_ask(uint64_t address)
{
    (void)address;
    return false;
}

rx_status rx_device_copy(uint64_t to, uint64_t from, uint64_t bytes)
{
    memmove(rx_pointer(to), rx_pointer(from), bytes);
    return RX_OK;
}

uint64_t rx_device_allocate(size_t bytes)
{
    (void)bytes;
    return 0;
}

void rx_device_free(uint64_t address)
{
    (void)address;
}
#endif
