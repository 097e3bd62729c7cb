#include "host/device.h"

#include <dlfcn.h>
#include <string.h>

#include "host/cuda.h"

bool rx_devices;

static _Atomic bool seen; /* the program has shown us device memory */

/* CUDA's driver, if Open MPI has loaded it. */
static rx_cuda_current_context *current_context;
static rx_cuda_copy_rows *copy_rows;
static rx_cuda_await_stream *await_stream;

#if OMPI_MAJOR_VERSION >= 5
#include <opal/mca/accelerator/accelerator.h>
#include <opal/mca/accelerator/base/base.h>

/* Open MPI 4.1 lacks these symbols. They are weak so that it can still load a plug-in for 5.0,
 * which then says that it does not fit. */
#pragma weak opal_accelerator
#pragma weak opal_accelerator_base_selected_component

static bool accelerator_is(const char *name)
{
    return !strcmp(opal_accelerator_base_selected_component.base_version.mca_component_name, name);
}

static bool has_accelerator(void)
{
    return !accelerator_is("") && !accelerator_is("null");
}

rx_device_kind rx_device_interface(void)
{
    if (accelerator_is("rocm"))
        return RX_ROCM;
    return accelerator_is("ze") ? RX_LEVEL_ZERO : RX_CUDA;
}

static bool locate(uint64_t address, int *device)
{
    uint64_t flags = 0;
    *device = MCA_ACCELERATOR_NO_DEVICE_ID;
    return opal_accelerator.check_addr(rx_pointer(address), device, &flags) > 0;
}

/* The direction is left open, since ROCm would otherwise make small copies with the CPU. */
static bool copy(int target, int source, void *to, const void *from, size_t bytes)
{
    return opal_accelerator.mem_copy(target, source, to, from, bytes,
                                     MCA_ACCELERATOR_TRANSFER_UNSPEC) == OPAL_SUCCESS;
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

#else

/* Only an Open MPI that was built with CUDA has these two. */
__attribute__((weak, visibility("default"))) bool opal_cuda_check_bufs(char *dest, char *src);
__attribute__((weak, visibility("default"))) void *
opal_cuda_memcpy_sync(void *dest, const void *src, size_t size);

static bool has_accelerator(void)
{
    return opal_cuda_check_bufs && current_context;
}

rx_device_kind rx_device_interface(void)
{
    return RX_CUDA;
}

static bool locate(uint64_t address, int *device)
{
    *device = 0;
    return opal_cuda_check_bufs(rx_pointer(address), NULL);
}

/* Open MPI ends the process if the copy fails. */
static bool copy(int target, int source, void *to, const void *from, size_t bytes)
{
    (void)target;
    (void)source;
    return opal_cuda_memcpy_sync(to, from, bytes);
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

void rx_devices_find(void)
{
    current_context = dlsym(RTLD_DEFAULT, "cuCtxGetCurrent");
    copy_rows = dlsym(RTLD_DEFAULT, "cuMemcpy2DAsync_v2");
    await_stream = dlsym(RTLD_DEFAULT, "cuStreamSynchronize");
    rx_devices = has_accelerator();
}

/* Open MPI's own get_device is no help: with CUDA on 6.0 it makes a context on every GPU, and with
 * ROCm every process has a device from the start. */
bool rx_device_is_in_use(void)
{
    void *context = NULL;
    return rx_devices && (seen || (current_context && !current_context(&context) && context));
}

bool rx_device_locate(uint64_t address, int *device)
{
    bool on_device = rx_devices && locate(address, device);
    if (on_device && !seen)
        seen = true;
    return on_device;
}

/* Open MPI's accelerator framework has no strided copy. Asking it where the memory is gives this
 * thread a context. */
bool rx_device_copy_vector(uint64_t packed, const rx_vector *vector, bool to_host)
{
    if (!copy_rows || rx_device_interface() != RX_CUDA || vector->stride > INT32_MAX ||
        vector->stride < (int64_t)vector->block || !locate(vector->start, &(int){0}))
        return false;
    rx_cuda_side host = {.kind = RX_CUDA_HOST, .host = rx_pointer(packed), .pitch = vector->block};
    rx_cuda_side device = {
        .kind = RX_CUDA_UNIFIED, .device = vector->start, .pitch = (size_t)vector->stride};
    rx_cuda_rows rows = {to_host ? device : host, to_host ? host : device, vector->block,
                         vector->count};
    return !copy_rows(&rows, RX_CUDA_THREAD_STREAM) && !await_stream(RX_CUDA_THREAD_STREAM);
}

rx_status rx_device_copy(uint64_t to, uint64_t from, uint64_t bytes)
{
    int target, source;
    bool to_device = locate(to, &target), from_device = locate(from, &source);
    if (!to_device && !from_device) {
        memmove(rx_pointer(to), rx_pointer(from), bytes);
        return RX_OK;
    }
    return copy(target, source, rx_pointer(to), rx_pointer(from), bytes) ? RX_OK : RX_ERR_TRANSPORT;
}
