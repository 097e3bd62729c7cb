#include "core/data/copy.h"

/* At other offsets that instruction is the fastest way, but the library may give it up at the size
 * of the second-level cache. Beyond the longest here, it does better by avoiding the caches. */
enum {
    LONG_PIECE = 256 * 1024,
    LONGEST_IN_PIECES = 8 * 1024 * 1024
};

void rx_copy_long(void *to, const void *from, size_t bytes)
{
    uint64_t distance = rx_address(to) - rx_address(from);
    bool awkward = (distance - 1) % 4096 < 31;
    if (distance < bytes || (!awkward && (bytes <= LONG_PIECE || bytes > LONGEST_IN_PIECES))) {
        memmove(to, from, bytes);
        return;
    }
    /* A size that the compiler knew would make it use that instruction itself. */
    volatile size_t piece = awkward ? RX_COPY_PIECE : LONG_PIECE;
    for (size_t done = 0; done < bytes; done += piece)
        memmove((char *)to + done, (const char *)from + done, rx_min(piece, bytes - done));
}

typedef struct {
    uint64_t to, to_stride, from, from_stride, count;
} strided;

/* Inlined with a constant unit, so that each copy is a load and a store, or two of each. With a
 * unit of 0 it makes a call for each block. */
RX_INLINE void copy_blocks(strided run, size_t block, size_t unit)
{
#pragma GCC unroll 4
    for (; run.count > 0; run.count--) {
        if (!unit)
            rx_copy_flat(rx_pointer(run.to), rx_pointer(run.from), block);
        else if (__builtin_constant_p(block))
            memcpy(rx_pointer(run.to), rx_pointer(run.from), block);
        else
            rx_copy_ends(rx_pointer(run.to), rx_pointer(run.from), block, unit);
        run.to += run.to_stride;
        run.from += run.from_stride;
    }
}

/* For blocks of `unit` bytes or more, and less than twice that. */
RX_INLINE void copy_blocks_from(strided run, size_t block, size_t unit)
{
    if (block == unit)
        copy_blocks(run, unit, unit);
    else
        copy_blocks(run, block, unit);
}

/* Blocks of these lengths are too short to repay a call, and gain from the widest registers. */
enum {
    WIDE = 32,
    LONGEST_WIDE_BLOCK = 256
};

RX_INLINE void copy_wide_blocks(strided run, size_t block)
{
    typedef unsigned char __attribute__((vector_size(WIDE), aligned(1), may_alias)) wide;
    for (; run.count > 0; run.count--, run.to += run.to_stride, run.from += run.from_stride) {
        wide last = *(const wide *)rx_pointer(run.from + block - WIDE);
        for (size_t done = 0; done + WIDE < block; done += WIDE)
            *(wide *)rx_pointer(run.to + done) = *(const wide *)rx_pointer(run.from + done);
        *(wide *)rx_pointer(run.to + block - WIDE) = last;
    }
}

#ifdef __x86_64__
__attribute__((target("avx2"))) static void copy_by_avx2(uint64_t to, uint64_t to_stride,
                                                         uint64_t from, uint64_t from_stride,
                                                         size_t block, size_t count)
{
    copy_wide_blocks((strided){to, to_stride, from, from_stride, count}, block);
}
#endif

RX_INLINE void copy_wide(strided run, size_t block)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2")) {
        copy_by_avx2(run.to, run.to_stride, run.from, run.from_stride, block, run.count);
        return;
    }
#endif
    copy_wide_blocks(run, block);
}

void rx_copy_strided(uint64_t to, int64_t to_stride, uint64_t from, int64_t from_stride,
                     size_t block, size_t count)
{
    strided run = {to, (uint64_t)to_stride, from, (uint64_t)from_stride, count};
    if (block > LONGEST_WIDE_BLOCK)
        copy_blocks(run, block, 0);
    else if (block >= WIDE)
        copy_wide(run, block);
    else if (block >= 16)
        copy_blocks_from(run, block, 16);
    else if (block >= 8)
        copy_blocks_from(run, block, 8);
    else if (block >= 4)
        copy_blocks_from(run, block, 4);
    else if (block >= 2)
        copy_blocks_from(run, block, 2);
    else if (block)
        copy_blocks(run, 1, 1);
}
