#include "gpu.h"

#if __has_include(<cuda.h>)
#include <cuda.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "host/cuda.h"

#define SAME_PLACE(ours, theirs)                                                                   \
    _Static_assert(offsetof(rx_cuda_rows, ours) == offsetof(CUDA_MEMCPY2D, theirs), #ours)
SAME_PLACE(from.kind, srcMemoryType);
SAME_PLACE(from.host, srcHost);
SAME_PLACE(from.device, srcDevice);
SAME_PLACE(from.pitch, srcPitch);
SAME_PLACE(to.kind, dstMemoryType);
SAME_PLACE(to.host, dstHost);
SAME_PLACE(to.device, dstDevice);
SAME_PLACE(to.pitch, dstPitch);
SAME_PLACE(row_bytes, WidthInBytes);
SAME_PLACE(rows, Height);
_Static_assert(sizeof(rx_cuda_rows) == sizeof(CUDA_MEMCPY2D) &&
                   RX_CUDA_HOST == (int)CU_MEMORYTYPE_HOST &&
                   RX_CUDA_UNIFIED == (int)CU_MEMORYTYPE_UNIFIED,
               "host/cuda.h");

/* The header renames some functions to their newer versions. */
#define NAME_OF(function) #function
#define DRIVER(function) ((__typeof__(&(function)))find(NAME_OF(function)))
#define CALL(function, ...) insist(DRIVER(function)(__VA_ARGS__), #function)

static void insist(int code, const char *what)
{
    if (!code)
        return;
    (void)fprintf(stderr, "CUDA: %s failed with %d\n", what, code);
    exit(1);
}

static void *find(const char *name)
{
    static void *driver;
    driver = driver ? driver : dlopen("libcuda.so.1", RTLD_NOW);
    insist(!driver, "opening libcuda.so.1");
    return dlsym(driver, name);
}

static bool memory_is(const char *kind)
{
    const char *chosen = getenv("RDMAX_TEST_MEMORY");
    return strcmp(chosen ? chosen : "device", kind) == 0;
}

/* All ranks use the first GPU. */
static bool uses_gpu(void)
{
    static CUcontext context;
    if (!context && !memory_is("host")) {
        CUdevice device;
        CALL(cuInit, 0);
        CALL(cuDeviceGet, &device, 0);
        CALL(cuDevicePrimaryCtxRetain, &context, device);
        CALL(cuCtxSetCurrent, context);
        insist(CU_STREAM_PER_THREAD != (CUstream)RX_CUDA_THREAD_STREAM, "host/cuda.h");
    }
    return context;
}

void *gpu_allocate(size_t size)
{
    CUdeviceptr memory;
    if (!uses_gpu())
        return calloc(1, size);
    if (memory_is("managed"))
        CALL(cuMemAllocManaged, &memory, size, CU_MEM_ATTACH_GLOBAL);
    else
        CALL(cuMemAlloc, &memory, size);
    CALL(cuMemsetD8, memory, 0, size);
    CALL(cuStreamSynchronize, NULL);
    return (void *)memory;
}

bool gpu_free(void *memory)
{
    CUmemorytype type;
    if (!uses_gpu() ||
        DRIVER(cuPointerGetAttribute)(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, (CUdeviceptr)memory))
        return false;
    CALL(cuMemFree, (CUdeviceptr)memory);
    return true;
}

void gpu_copy(void *to, const void *from, size_t size)
{
    if (!uses_gpu() || !size) {
        memmove(to, from, size);
        return;
    }
    CALL(cuMemcpy, (CUdeviceptr)to, (CUdeviceptr)from, size);
    CALL(cuStreamSynchronize, NULL);
}
#endif
