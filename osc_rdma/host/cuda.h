/* The little of CUDA's driver that rdmax calls, so that the build needs no CUDA. Each call gives 0
 * for success. tests/gpu checks the layout against the real header. */
#ifndef RX_HOST_CUDA_H
#define RX_HOST_CUDA_H

#include <stddef.h>
#include <stdint.h>

enum {
    RX_CUDA_HOST = 1,
    RX_CUDA_UNIFIED = 4,      /* on a device, or managed */
    RX_CUDA_THREAD_STREAM = 2 /* a stream that each thread has */
};

typedef struct {
    size_t first_column, first_row;
    int kind;
    void *host;
    uint64_t device;
    void *array;
    size_t pitch;
} rx_cuda_side;

typedef struct {
    rx_cuda_side from, to;
    size_t row_bytes, rows;
} rx_cuda_rows;

typedef int rx_cuda_current_context(void **context);
typedef int rx_cuda_copy_rows(const rx_cuda_rows *rows, uintptr_t stream);
typedef int rx_cuda_await_stream(uintptr_t stream);

#endif
