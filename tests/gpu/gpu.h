/* Real CUDA memory. The driver is opened at run time, so that the programs also start without one.
 *
 * RDMAX_TEST_MEMORY says what stands for device memory: `device`, `managed`, or `host` on a machine
 * that has no GPU. A call that fails ends the process. */
#ifndef GPU_GPU_H
#define GPU_GPU_H

#include <stdbool.h>
#include <stddef.h>

/* Zeroed. */
void *gpu_allocate(size_t size);
/* False, with nothing done, if gpu_allocate has not made the memory on a GPU. */
bool gpu_free(void *memory);
/* Either side may be on the GPU. The copy is complete on return. */
void gpu_copy(void *to, const void *from, size_t size);

#endif
