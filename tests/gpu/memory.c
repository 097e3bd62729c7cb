/* The buffers of tests/device, on a real GPU. */
#include "device/memory.h"
#include "gpu.h"

#include <stdlib.h>

void *memory_make(bool on_device, const void *bytes, size_t size)
{
    void *memory = on_device ? gpu_allocate(size) : test_alloc(size);
    if (bytes)
        gpu_copy(memory, bytes, size);
    return memory;
}

void memory_free(void *memory)
{
    if (!gpu_free(memory))
        free(memory);
}

void memory_copy(void *to, const void *from, size_t size)
{
    gpu_copy(to, from, size);
}

int memory_break_copies(bool broken)
{
    test_die(__FILE__, __LINE__, "only a simulated device can be %s", broken ? "broken" : "mended");
}
