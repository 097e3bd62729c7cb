/* Reduction kernels for every predefined operation and basic type. */
#ifndef RX_CORE_DATA_KERNEL_H
#define RX_CORE_DATA_KERNEL_H

#include "core/base.h"

/* What an operation does at its target. From RX_NO_OP on, it is atomic for each element. */
typedef enum {
    RX_PUT,
    RX_GET,
    RX_NO_OP,
    RX_REPLACE,
    RX_CAS,
    RX_SUM,
    RX_PROD,
    RX_MIN,
    RX_MAX,
    RX_LAND,
    RX_LOR,
    RX_LXOR,
    RX_BAND,
    RX_BOR,
    RX_BXOR,
    RX_MINLOC,
    RX_MAXLOC,
    RX_CODE_COUNT
} rx_code;

/* Only this function and the next two depend on the order of the codes. */
RX_INLINE bool rx_code_is_atomic(rx_code code)
{
    return code >= RX_NO_OP;
}

/* Whether the operation only reads or writes elements, and never looks at their values. */
RX_INLINE bool rx_code_only_moves(rx_code code)
{
    return code <= RX_REPLACE;
}

/* Whether the operation is a reduction, which needs a kernel. */
RX_INLINE bool rx_code_computes(rx_code code)
{
    return code > RX_CAS;
}

/* Pairs are handled packed, with no padding between or after value and index. */
typedef enum {
    RX_TYPE_NONE,
    RX_INT8,
    RX_INT16,
    RX_INT32,
    RX_INT64,
    RX_UINT8,
    RX_UINT16,
    RX_UINT32,
    RX_UINT64,
    RX_LOGICAL8,
    RX_LOGICAL16,
    RX_LOGICAL32,
    RX_LOGICAL64,
    RX_INT128,
    RX_HALF,
    RX_FLOAT,
    RX_DOUBLE,
    RX_LONG_DOUBLE,
    RX_QUAD,
    RX_HALF_COMPLEX,
    RX_FLOAT_COMPLEX,
    RX_DOUBLE_COMPLEX,
    RX_LONG_DOUBLE_COMPLEX,
    RX_QUAD_COMPLEX,
    RX_SHORT_INT,
    RX_INT_INT,
    RX_INT64_INT,
    RX_FLOAT_INT,
    RX_DOUBLE_INT,
    RX_LONG_DOUBLE_INT,
    RX_INT64_INT64,
    RX_FLOAT_FLOAT,
    RX_DOUBLE_DOUBLE,
    RX_TYPE_COUNT
} rx_type;

enum {
    RX_LARGEST_ELEMENT = 32
};

/* Reduces `count` blocks of `block` bytes of source into target. Nothing needs to be aligned. */
typedef void rx_kernel(void *target, const void *source, size_t block, size_t count,
                       ptrdiff_t target_stride, ptrdiff_t source_stride);

/* NULL where the operation is not a reduction defined on the type. */
extern __attribute__((visibility("hidden"))) rx_kernel *rx_kernels[RX_TYPE_COUNT][RX_CODE_COUNT];
extern __attribute__((visibility("hidden"))) const uint8_t rx_type_size[RX_TYPE_COUNT];

typedef enum {
    RX_ISA_PORTABLE,
    RX_ISA_AVX2,
    RX_ISA_AVX512
} rx_isa;

/* The widest kernels that this CPU runs. */
rx_isa rx_kernels_best(void);
void rx_kernels_init(rx_isa isa);

RX_INLINE bool rx_type_is_integer(rx_type type)
{
    return type >= RX_INT8 && type <= RX_UINT64;
}

RX_INLINE bool rx_type_is_pair(rx_type type)
{
    return type >= RX_SHORT_INT;
}

/* Whether an atomic operation is defined on a type. */
RX_INLINE bool rx_code_accepts(rx_code code, rx_type type)
{
    if (rx_code_computes(code))
        return rx_kernels[type][code] != NULL;
    return type != RX_TYPE_NONE && (code != RX_CAS || type <= RX_INT128);
}

#endif
