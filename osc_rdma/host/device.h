/* Accelerator memory, which the CPU must not touch. Open MPI before 5.0 knows only CUDA's. */
#ifndef RX_HOST_DEVICE_H
#define RX_HOST_DEVICE_H

#include "core/data/layout.h"
#include "host/ompi.h"

/* Whether Open MPI has an accelerator at all. Set once, before the first window. */
extern __attribute__((visibility("hidden"))) bool rx_devices;

void rx_devices_find(void);

/* Whether the program is known to have begun to use it. Makes no context on a device. */
bool rx_device_is_in_use(void);

typedef enum {
    RX_CUDA,
    RX_ROCM,
    RX_LEVEL_ZERO
} rx_device_kind;

rx_device_kind rx_device_interface(void);

/* Whether the memory is on a device, and if so on which. */
bool rx_device_locate(uint64_t address, int *device);

RX_INLINE bool rx_device_holds(uint64_t address)
{
    return RX_UNLIKELY(rx_devices) && address && rx_device_locate(address, &(int){0});
}

/* Either side may be on a device or not. */
rx_status rx_device_copy(uint64_t to, uint64_t from, uint64_t bytes);

/* Copies a vector of a device to packed host memory, or back, in one call of the driver. False if
 * the driver has no such call or refuses these blocks, and then each needs a copy of its own. */
bool rx_device_copy_vector(uint64_t packed, const rx_vector *vector, bool to_host);

/* A little memory on the current device, or 0. */
uint64_t rx_device_allocate(size_t bytes);
void rx_device_free(uint64_t address);

#endif
