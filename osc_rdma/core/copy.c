#include "core/copy.h"

/* At other offsets that instruction is the fastest way, but the library may give it up at the size
 * of the second-level cache. Beyond the longest here, it does better by avoiding the caches. */
enum {
    LONG_PIECE = 256 * 1024,
    LONGEST_IN_PIECES = 8 * 1024 * 1024
};

/* The sanitizers cannot see into assembly, and older compilers do not know the feature. */
#if defined(__x86_64__) && __GNUC__ >= 11 && !defined(__SANITIZE_ADDRESS__) &&                     \
    !defined(__SANITIZE_THREAD__)
enum {
    HALF_OF_FIRST_CACHE = 24 * 1024
};

/* On Zen 5, which the feature marks, `rep movsb` takes less than twice as long at the awkward
 * offsets. It beats a loop unless both sides are in the first-level cache, yet glibc 2.41 keeps to
 * the loop. */
static bool copied_as_string(void *to, const void *from, size_t bytes, bool cold)
{
    if ((!cold && bytes <= HALF_OF_FIRST_CACHE) || !__builtin_cpu_is("amd") ||
        !__builtin_cpu_supports("avx512vp2intersect"))
        return false;
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(bytes) : : "memory");
    return true;
}
#else
#define copied_as_string(to, from, bytes, cold) ((void)(cold), false)
#endif

void rx_copy_long(void *to, const void *from, size_t bytes, bool cold)
{
    uint64_t distance = rx_address(to) - rx_address(from);
    if (distance >= bytes && -distance >= bytes && copied_as_string(to, from, bytes, cold))
        return;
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

/* Inlined with a constant block, so that each copy is a load and a store. */
RX_INLINE void copy_blocks(const rx_vector *to, const rx_vector *from, size_t block)
{
    uint64_t target = to->start, source = from->start;
    const uint64_t target_stride = (uint64_t)to->stride, source_stride = (uint64_t)from->stride;
#pragma GCC unroll 4
    for (uint64_t left = to->count; left > 0; left--) {
        memcpy(rx_pointer(target), rx_pointer(source), block);
        target += target_stride;
        source += source_stride;
    }
}

static void copy_large_blocks(const rx_vector *to, const rx_vector *from)
{
    for (uint64_t i = 0; i < to->count; i++)
        rx_copy_flat(rx_pointer(to->start + i * (uint64_t)to->stride),
                     rx_pointer(from->start + i * (uint64_t)from->stride), to->block);
}

void rx_copy_vector(const rx_vector *to, const rx_vector *from)
{
    switch (to->block) {
    case 1:
        copy_blocks(to, from, 1);
        break;
    case 2:
        copy_blocks(to, from, 2);
        break;
    case 4:
        copy_blocks(to, from, 4);
        break;
    case 8:
        copy_blocks(to, from, 8);
        break;
    case 16:
        copy_blocks(to, from, 16);
        break;
    case 32:
        copy_blocks(to, from, 32);
        break;
    case 64:
        copy_blocks(to, from, 64);
        break;
    default:
        if (to->block > RX_COPY_PIECE)
            copy_large_blocks(to, from);
        else
            copy_blocks(to, from, to->block);
    }
}

RX_INLINE void copy_run(rx_vector to, rx_vector from)
{
    if (to.count == 1)
        rx_copy_flat(rx_pointer(to.start), rx_pointer(from.start), to.block);
    else
        rx_copy_vector(&to, &from);
}

void rx_copy(rx_cursor *to, rx_cursor *from, uint64_t bytes)
{
    while (bytes) {
        rx_vector target = rx_cursor_peek(to, bytes), source = rx_cursor_peek(from, bytes);
        rx_vector_match(&target, &source);
        copy_run(target, source);
        uint64_t moved = target.block * target.count;
        rx_cursor_advance(to, moved);
        rx_cursor_advance(from, moved);
        bytes -= moved;
    }
}

RX_INLINE void copy_packed(rx_cursor *cursor, uint64_t packed, uint64_t bytes, bool packing)
{
    for (uint64_t end = packed + bytes; packed != end;) {
        rx_vector spread = rx_cursor_take(cursor, end - packed);
        rx_vector dense = {packed, (int64_t)spread.block, spread.block, spread.count};
        copy_run(packing ? dense : spread, packing ? spread : dense);
        packed += spread.block * spread.count;
    }
}

void rx_pack(void *packed, rx_cursor *from, uint64_t bytes)
{
    copy_packed(from, rx_address(packed), bytes, true);
}

void rx_unpack(rx_cursor *to, const void *packed, uint64_t bytes)
{
    copy_packed(to, rx_address(packed), bytes, false);
}
