/* Copies between layouts in this process's memory. */
#ifndef RX_CORE_COPY_H
#define RX_CORE_COPY_H

#include <string.h>

#include "core/layout.h"

/* Above 2 KiB the C library may copy with `rep movsb`, which on AMD's processors before Zen 5
 * is 15 times as slow if the target starts up to 31 bytes further into its page than the
 * source. */
enum {
    RX_COPY_PIECE = 2048
};

void rx_copy_long(void *to, const void *from, size_t bytes, bool cold);

/* Single elements are the common case, and are not worth a call. The sides may overlap. */
RX_INLINE void rx_copy_sized(void *to, const void *from, size_t bytes, bool cold)
{
    if (RX_LIKELY(bytes == sizeof(uint64_t)))
        memmove(to, from, sizeof(uint64_t));
    else if (bytes == sizeof(uint32_t))
        memmove(to, from, sizeof(uint32_t));
    else if (RX_UNLIKELY(bytes > RX_COPY_PIECE))
        rx_copy_long(to, from, bytes, cold);
    else
        memmove(to, from, bytes);
}

RX_INLINE void rx_copy_flat(void *to, const void *from, size_t bytes)
{
    rx_copy_sized(to, from, bytes, false);
}

/* One side is a message, which another core wrote or will read. */
RX_INLINE void rx_copy_message(void *to, const void *from, size_t bytes)
{
    rx_copy_sized(to, from, bytes, true);
}

/* The vectors have the same block and count. */
void rx_copy_vector(const rx_vector *to, const rx_vector *from);
void rx_copy(rx_cursor *to, rx_cursor *from, uint64_t bytes);
void rx_pack(void *packed, rx_cursor *from, uint64_t bytes);
void rx_unpack(rx_cursor *to, const void *packed, uint64_t bytes);

#endif
