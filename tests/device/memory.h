/* Buffers that a test treats alike, whether they are on the host or on the device. */
#ifndef DEVICE_MEMORY_H
#define DEVICE_MEMORY_H

#include "support/support.h"

/* Starts with a copy of the host's bytes, or with zeros if they are NULL. */
void *memory_make(bool on_device, const void *bytes, size_t size);
void memory_free(void *memory);
/* Either side may be on the device. */
void memory_copy(void *to, const void *from, size_t size);

/* Makes the accelerator's copies fail, or work again. Returns how many failed since the last call.
 */
int memory_break_copies(bool broken);

#define check_memory(got, want, size) test_memory(__FILE__, __LINE__, #got, got, want, size)
static inline bool test_memory(const char *file, int line, const char *what, const void *got,
                               const void *want, size_t size)
{
    void *copy = memory_make(false, got, size);
    bool same = test_bytes(file, line, what, copy, want, size);
    memory_free(copy);
    return same;
}

#endif
