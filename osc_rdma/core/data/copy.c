#include "core/data/copy.h"

#ifdef __x86_64__
#include <cpuid.h>
#endif

/* Where the offset is not awkward (see core/data/copy.h), `rep movsb` is up to 2.5 times as fast as
 * a loop, unless both sides are in the first-level cache. Yet glibc 2.41 avoids it on AMD's
 * processors. Beyond this length, the library does better by avoiding the caches. */
enum {
    LONGEST_STRING = 8 * 1024 * 1024
};

#ifdef __x86_64__

static bool has_fast_strings(void)
{
    enum {
        ASKED = 1,
        ERMS = 1 << 9
    };
    static _Atomic unsigned features;
    if (RX_UNLIKELY(!features)) {
        unsigned unused, found = 0;
        __get_cpuid_count(7, 0, &unused, &found, &unused, &unused);
        features = found | ASKED;
    }
    return features & ERMS;
}

static void copy_string(void *to, const void *from, size_t bytes)
{
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(bytes) : : "memory");
}

#else

#define has_fast_strings() false
#define copy_string memmove

#endif

void rx_copy_long(void *to, const void *from, size_t bytes)
{
    uint64_t distance = rx_address(to) - rx_address(from);
    bool overlaps = distance < bytes || -distance < bytes;
    if (!overlaps && (distance - 1) % 4096 < 31) {
        /* With a size that it knew, the compiler would use `rep movsb` itself. */
        volatile size_t piece = RX_COPY_PIECE;
        for (size_t done = 0; done < bytes; done += piece)
            memmove((char *)to + done, (const char *)from + done, rx_min(piece, bytes - done));
    } else if (!overlaps && has_fast_strings() && bytes <= LONGEST_STRING) {
        copy_string(to, from, bytes);
    } else {
        memmove(to, from, bytes);
    }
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
