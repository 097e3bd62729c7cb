/* Open MPI's own kernels are not used: its vector sums saturate narrow integers, it strides padded
 * pairs wrongly, and it takes REAL*16 for long double and MPI_Offset for unsigned. */
#include "core/data/kernel.h"

#include <float.h>
#include <string.h>

#if defined(__GNUC__) && !defined(__clang__)
/* Packagers build with -O2, whose cost model leaves these loops scalar. */
#pragma GCC optimize("tree-vectorize", "vect-cost-model=dynamic")
#endif

#if LDBL_MANT_DIG == 113
#define HAVE_QUAD 1
typedef long double quad;
#elif defined(__SIZEOF_FLOAT128__)
#define HAVE_QUAD 1
typedef __float128 quad;
#endif

rx_kernel *rx_kernels[RX_TYPE_COUNT][RX_CODE_COUNT];

const uint8_t rx_type_size[RX_TYPE_COUNT] = {
    [RX_TYPE_NONE] = 1,
    [RX_INT8] = 1,
    [RX_INT16] = 2,
    [RX_INT32] = 4,
    [RX_INT64] = 8,
    [RX_UINT8] = 1,
    [RX_UINT16] = 2,
    [RX_UINT32] = 4,
    [RX_UINT64] = 8,
    [RX_LOGICAL8] = 1,
    [RX_LOGICAL16] = 2,
    [RX_LOGICAL32] = 4,
    [RX_LOGICAL64] = 8,
    [RX_INT128] = 16,
    [RX_HALF] = 2,
    [RX_FLOAT] = 4,
    [RX_DOUBLE] = 8,
    [RX_LONG_DOUBLE] = sizeof(long double),
    [RX_QUAD] = 16,
    [RX_HALF_COMPLEX] = 4,
    [RX_FLOAT_COMPLEX] = 8,
    [RX_DOUBLE_COMPLEX] = 16,
    [RX_LONG_DOUBLE_COMPLEX] = 2 * sizeof(long double),
    [RX_QUAD_COMPLEX] = 32,
    [RX_SHORT_INT] = 6,
    [RX_INT_INT] = 8,
    [RX_INT64_INT] = 12,
    [RX_FLOAT_INT] = 8,
    [RX_DOUBLE_INT] = 12,
    [RX_LONG_DOUBLE_INT] = sizeof(long double) + 4,
    [RX_INT64_INT64] = 16,
    [RX_FLOAT_FLOAT] = 8,
    [RX_DOUBLE_DOUBLE] = 16,
};

/* Below SHORT_BLOCK bytes, starting a vector loop takes longer than reducing the elements one by
 * one. */
enum {
    SHORT_BLOCK = 32,
    LONG_BLOCK = 1024
};

/* Vectors that span two cache lines take up to twice as long. So in a long block, the bytes before
 * the target's first whole line get a pass of their own. */
RX_INLINE size_t unaligned_head(uint64_t target, size_t block)
{
    return block < LONG_BLOCK ? 0 : -target % RX_CACHE_LINE;
}

/* Types and attributes cannot stand in parentheses. */
// NOLINTBEGIN(bugprone-macro-parentheses)

/* Each step updates the element `t` from `s`. */
#define STEP_SUM(t, s) t += s
#define STEP_PROD(t, s) t *= s
#define STEP_WRAPPING_PROD(t, s) t = 1U * t * s /* keeps narrow factors from becoming int */
#define STEP_MIN(t, s) t = s < t ? s : t
#define STEP_MAX(t, s) t = s > t ? s : t
#define STEP_LAND(t, s) t = t != 0 && s != 0
#define STEP_LOR(t, s) t = (t | s) != 0
#define STEP_LXOR(t, s) t = (t != 0) ^ (s != 0)
#define STEP_BAND(t, s) t &= s
#define STEP_BOR(t, s) t |= s
#define STEP_BXOR(t, s) t ^= s
#define STEP_PARTS_PROD(t, s)                                                                      \
    do {                                                                                           \
        __typeof__(t.re) re = t.re * s.re - t.im * s.im;                                           \
        t.im = t.re * s.im + t.im * s.re;                                                          \
        t.re = re;                                                                                 \
    } while (0)
#define STEP_LOC(t, s, better)                                                                     \
    do {                                                                                           \
        if (s.value better t.value || (s.value == t.value && s.index < t.index))                   \
            t = s;                                                                                 \
    } while (0)
#define STEP_MINLOC(t, s) STEP_LOC(t, s, <)
#define STEP_MAXLOC(t, s) STEP_LOC(t, s, >)

#define DEFINE(isa, name, type, step)                                                              \
    TARGET_##isa static void isa##_##name(void *target, const void *source, size_t block,          \
                                          size_t count, ptrdiff_t target_stride,                   \
                                          ptrdiff_t source_stride)                                 \
    {                                                                                              \
        typedef type __attribute__((aligned(1), may_alias)) element;                               \
        uint64_t to = rx_address(target), from = rx_address(source);                               \
        if (block == sizeof(element)) {                                                            \
            for (; count; count--, to += target_stride, from += source_stride)                     \
                step((*(element *)rx_pointer(to)), (*(const element *)rx_pointer(from)));          \
            return;                                                                                \
        }                                                                                          \
        for (; block < SHORT_BLOCK && count;                                                       \
             count--, to += target_stride, from += source_stride) {                                \
            for (size_t at = 0; at < block; at += sizeof(element)) {                               \
                step((*(element *)rx_pointer(to + at)),                                            \
                     (*(const element *)rx_pointer(from + at)));                                   \
                __asm__(""); /* keeps the loop scalar */                                           \
            }                                                                                      \
        }                                                                                          \
        for (; count; count--, to += target_stride, from += source_stride) {                       \
            size_t head = unaligned_head(to, block) / sizeof(element) * sizeof(element);           \
            for (size_t at = 0, end = head ? head : block; at < block; at = end, end = block) {    \
                element *restrict t = rx_pointer(to + at);                                         \
                const element *restrict s = rx_pointer(from + at);                                 \
                _Pragma("GCC unroll 4") for (size_t i = 0; i < (end - at) / sizeof(element); i++)  \
                    step(t[i], s[i]);                                                              \
            }                                                                                      \
        }                                                                                          \
    }

/* The lists below are each expanded twice: `KERNEL` defines a kernel or ignores it, and `USE`
 * ignores a table entry or fills it. */
#define INTEGER_OP(KERNEL, USE, isa, bits, code, step)                                             \
    KERNEL(isa, code##_u##bits, uint##bits##_t, step)                                              \
    USE(isa, code##_u##bits, RX_INT##bits, RX_##code)                                              \
    USE(isa, code##_u##bits, RX_UINT##bits, RX_##code)
#define LOGICAL_OP(KERNEL, USE, isa, bits, code)                                                   \
    INTEGER_OP(KERNEL, USE, isa, bits, code, STEP_##code)                                          \
    USE(isa, code##_u##bits, RX_LOGICAL##bits, RX_##code)
#define OP(KERNEL, USE, isa, id, type, code, step)                                                 \
    KERNEL(isa, code##_##id, type, step)                                                           \
    USE(isa, code##_##id, RX_##id, RX_##code)
#define ORDERED(KERNEL, USE, isa, id, type)                                                        \
    OP(KERNEL, USE, isa, id, type, MIN, STEP_MIN)                                                  \
    OP(KERNEL, USE, isa, id, type, MAX, STEP_MAX)
#define ARITHMETIC(KERNEL, USE, isa, id, type)                                                     \
    OP(KERNEL, USE, isa, id, type, SUM, STEP_SUM)                                                  \
    OP(KERNEL, USE, isa, id, type, PROD, STEP_PROD)
#define REAL(KERNEL, USE, isa, id, type)                                                           \
    ARITHMETIC(KERNEL, USE, isa, id, type)                                                         \
    ORDERED(KERNEL, USE, isa, id, type)
#define INTEGER(KERNEL, USE, isa, bits)                                                            \
    INTEGER_OP(KERNEL, USE, isa, bits, SUM, STEP_SUM)                                              \
    INTEGER_OP(KERNEL, USE, isa, bits, PROD, STEP_WRAPPING_PROD)                                   \
    INTEGER_OP(KERNEL, USE, isa, bits, BAND, STEP_BAND)                                            \
    INTEGER_OP(KERNEL, USE, isa, bits, BOR, STEP_BOR)                                              \
    INTEGER_OP(KERNEL, USE, isa, bits, BXOR, STEP_BXOR)                                            \
    LOGICAL_OP(KERNEL, USE, isa, bits, LAND)                                                       \
    LOGICAL_OP(KERNEL, USE, isa, bits, LOR)                                                        \
    LOGICAL_OP(KERNEL, USE, isa, bits, LXOR)                                                       \
    ORDERED(KERNEL, USE, isa, INT##bits, int##bits##_t)                                            \
    ORDERED(KERNEL, USE, isa, UINT##bits, uint##bits##_t)
#define PAIR(KERNEL, USE, id)                                                                      \
    OP(KERNEL, USE, portable, id, pair_##id, MINLOC, STEP_MINLOC)                                  \
    OP(KERNEL, USE, portable, id, pair_##id, MAXLOC, STEP_MAXLOC)
/* For reals that C has no complex type of. */
#define REAL_AND_COMPLEX(KERNEL, USE, id, type)                                                    \
    REAL(KERNEL, USE, portable, id, type)                                                          \
    USE(portable, SUM_##id, RX_##id##_COMPLEX, RX_SUM)                                             \
    OP(KERNEL, USE, portable, id##_COMPLEX, parts_##id, PROD, STEP_PARTS_PROD)

#define VECTOR_KERNELS(KERNEL, USE, isa)                                                           \
    INTEGER(KERNEL, USE, isa, 8)                                                                   \
    INTEGER(KERNEL, USE, isa, 16)                                                                  \
    INTEGER(KERNEL, USE, isa, 32)                                                                  \
    INTEGER(KERNEL, USE, isa, 64)                                                                  \
    REAL(KERNEL, USE, isa, FLOAT, float)                                                           \
    REAL(KERNEL, USE, isa, DOUBLE, double)                                                         \
    USE(isa, SUM_FLOAT, RX_FLOAT_COMPLEX, RX_SUM)                                                  \
    USE(isa, SUM_DOUBLE, RX_DOUBLE_COMPLEX, RX_SUM)

/* Complex products stay portable, so that no CPU fuses them and rounds differently. */
#define SCALAR_KERNELS(KERNEL, USE)                                                                \
    REAL(KERNEL, USE, portable, LONG_DOUBLE, long double)                                          \
    ARITHMETIC(KERNEL, USE, portable, LONG_DOUBLE_COMPLEX, long double _Complex)                   \
    OP(KERNEL, USE, portable, FLOAT_COMPLEX, float _Complex, PROD, STEP_PROD)                      \
    OP(KERNEL, USE, portable, DOUBLE_COMPLEX, double _Complex, PROD, STEP_PROD)                    \
    ARITHMETIC(KERNEL, USE, portable, INT128, __uint128_t)                                         \
    ORDERED(KERNEL, USE, portable, INT128, __int128_t)                                             \
    OP(KERNEL, USE, portable, INT128, __uint128_t, BAND, STEP_BAND)                                \
    OP(KERNEL, USE, portable, INT128, __uint128_t, BOR, STEP_BOR)                                  \
    OP(KERNEL, USE, portable, INT128, __uint128_t, BXOR, STEP_BXOR)                                \
    PAIR(KERNEL, USE, SHORT_INT)                                                                   \
    PAIR(KERNEL, USE, INT_INT)                                                                     \
    PAIR(KERNEL, USE, INT64_INT)                                                                   \
    PAIR(KERNEL, USE, FLOAT_INT)                                                                   \
    PAIR(KERNEL, USE, DOUBLE_INT)                                                                  \
    PAIR(KERNEL, USE, LONG_DOUBLE_INT)                                                             \
    PAIR(KERNEL, USE, INT64_INT64)                                                                 \
    PAIR(KERNEL, USE, FLOAT_FLOAT)                                                                 \
    PAIR(KERNEL, USE, DOUBLE_DOUBLE)                                                               \
    HALF_KERNELS(KERNEL, USE)                                                                      \
    QUAD_KERNELS(KERNEL, USE)

#define PAIR_TYPE(id, value_type, index_type)                                                      \
    typedef struct __attribute__((packed, may_alias)) {                                            \
        value_type value;                                                                          \
        index_type index;                                                                          \
    } pair_##id
#define PARTS_TYPE(id, type)                                                                       \
    typedef struct __attribute__((packed, may_alias)) {                                            \
        type re, im;                                                                               \
    } parts_##id

#define IGNORE(...)
#define FILL(isa, name, type, code) rx_kernels[type][code] = isa##_##name;
// NOLINTEND(bugprone-macro-parentheses)

PAIR_TYPE(SHORT_INT, int16_t, int32_t);
PAIR_TYPE(INT_INT, int32_t, int32_t);
PAIR_TYPE(INT64_INT, int64_t, int32_t);
PAIR_TYPE(FLOAT_INT, float, int32_t);
PAIR_TYPE(DOUBLE_INT, double, int32_t);
PAIR_TYPE(LONG_DOUBLE_INT, long double, int32_t);
PAIR_TYPE(INT64_INT64, int64_t, int64_t);
PAIR_TYPE(FLOAT_FLOAT, float, float);
PAIR_TYPE(DOUBLE_DOUBLE, double, double);

#ifdef __FLT16_MAX__
PARTS_TYPE(HALF, _Float16);
#define HALF_KERNELS(KERNEL, USE) REAL_AND_COMPLEX(KERNEL, USE, HALF, _Float16)
#else
#define HALF_KERNELS(KERNEL, USE)
#endif

#ifdef HAVE_QUAD
PARTS_TYPE(QUAD, quad);
#define QUAD_KERNELS(KERNEL, USE) REAL_AND_COMPLEX(KERNEL, USE, QUAD, quad)
#else
#define QUAD_KERNELS(KERNEL, USE)
#endif

#define TARGET_portable
#define TARGET_avx2 __attribute__((target("avx2")))
#define TARGET_avx512 __attribute__((target("avx512f,avx512bw,avx512dq,avx512vl")))

SCALAR_KERNELS(DEFINE, IGNORE)
VECTOR_KERNELS(DEFINE, IGNORE, portable)
#ifdef __x86_64__
VECTOR_KERNELS(DEFINE, IGNORE, avx2)
VECTOR_KERNELS(DEFINE, IGNORE, avx512)
#endif

rx_isa rx_kernels_best(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl"))
        return RX_ISA_AVX512;
    if (__builtin_cpu_supports("avx2"))
        return RX_ISA_AVX2;
#endif
    return RX_ISA_PORTABLE;
}

void rx_kernels_init(rx_isa isa)
{
    SCALAR_KERNELS(IGNORE, FILL)
    switch (isa) {
#ifdef __x86_64__
    case RX_ISA_AVX512:
        VECTOR_KERNELS(IGNORE, FILL, avx512)
        break;
    case RX_ISA_AVX2:
        VECTOR_KERNELS(IGNORE, FILL, avx2)
        break;
#endif
    default:
        VECTOR_KERNELS(IGNORE, FILL, portable)
    }
}
