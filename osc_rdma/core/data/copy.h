/* Copies of bytes and of vectors in this process's memory. */
#ifndef RX_CORE_DATA_COPY_H
#define RX_CORE_DATA_COPY_H

#include <string.h>

#include "core/data/layout.h"

/* Above 2 KiB the C library may copy with `rep movsb`, which on AMD's processors before Zen 5
 * is 15 times as slow if the target starts up to 31 bytes further into its page than the
 * source. */
enum {
    RX_COPY_PIECE = 2048
};

void rx_copy_long(void *to, const void *from, size_t bytes);

/* Single elements are the common case, and are not worth a call. The sides may overlap. */
RX_INLINE void rx_copy_flat(void *to, const void *from, size_t bytes)
{
    if (RX_LIKELY(bytes == sizeof(uint64_t)))
        memmove(to, from, sizeof(uint64_t));
    else if (bytes == sizeof(uint32_t))
        memmove(to, from, sizeof(uint32_t));
    else if (RX_UNLIKELY(bytes > RX_COPY_PIECE))
        rx_copy_long(to, from, bytes);
    else
        memmove(to, from, bytes);
}

/* From `unit` to twice as many bytes, as two copies that may overlap. Both are read first. */
RX_INLINE void rx_copy_ends(void *to, const void *from, size_t bytes, size_t unit)
{
    unsigned char head[32], tail[32];
    memcpy(head, from, unit);
    memcpy(tail, (const char *)from + bytes - unit, unit);
    memcpy(to, head, unit);
    memcpy((char *)to + bytes - unit, tail, unit);
}

/* One of the many pieces of a layout, which are mostly too short to repay a call. */
RX_INLINE void rx_copy_piece(void *to, const void *from, size_t bytes)
{
    if (bytes - 8 <= 8)
        rx_copy_ends(to, from, bytes, 8);
    else if (bytes - 16 <= 16)
        rx_copy_ends(to, from, bytes, 16);
    else if (bytes - 32 <= 32)
        rx_copy_ends(to, from, bytes, 32);
    else if (bytes - 4 <= 4)
        rx_copy_ends(to, from, bytes, 4);
    else
        rx_copy_flat(to, from, bytes);
}

void rx_copy_strided(uint64_t to, int64_t to_stride, uint64_t from, int64_t from_stride,
                     size_t block, size_t count);

/* The vectors have the same block and count. */
RX_INLINE void rx_copy_vector(const rx_vector *to, const rx_vector *from)
{
    rx_copy_strided(to->start, to->stride, from->start, from->stride, to->block, to->count);
}
#endif
