#include "reference.h"

#include <float.h>
#include <string.h>

#include "check.h"

#if LDBL_MANT_DIG == 113
typedef long double wide;
#else
typedef __float128 wide;
#endif

typedef enum {
    ABSENT,
    SIGNED,
    UNSIGNED,
    LOGICAL,
    REAL,
    EXTENDED
} format;

typedef struct {
    format format;
    size_t size;
} scalar;

/* A complex number has a second part like its first. */
typedef struct {
    scalar first;
    bool complex;
    scalar index;
} element;

static const element elements_by_type[RX_TYPE_COUNT] = {
    [RX_TYPE_NONE] = {.first = {ABSENT, 1}},
    [RX_INT8] = {.first = {SIGNED, 1}},
    [RX_INT16] = {.first = {SIGNED, 2}},
    [RX_INT32] = {.first = {SIGNED, 4}},
    [RX_INT64] = {.first = {SIGNED, 8}},
    [RX_INT128] = {.first = {SIGNED, 16}},
    [RX_UINT8] = {.first = {UNSIGNED, 1}},
    [RX_UINT16] = {.first = {UNSIGNED, 2}},
    [RX_UINT32] = {.first = {UNSIGNED, 4}},
    [RX_UINT64] = {.first = {UNSIGNED, 8}},
    [RX_LOGICAL8] = {.first = {LOGICAL, 1}},
    [RX_LOGICAL16] = {.first = {LOGICAL, 2}},
    [RX_LOGICAL32] = {.first = {LOGICAL, 4}},
    [RX_LOGICAL64] = {.first = {LOGICAL, 8}},
    [RX_HALF] = {.first = {REAL, 2}},
    [RX_FLOAT] = {.first = {REAL, 4}},
    [RX_DOUBLE] = {.first = {REAL, 8}},
    [RX_QUAD] = {.first = {REAL, 16}},
    [RX_LONG_DOUBLE] = {.first = {EXTENDED, sizeof(long double)}},
    [RX_HALF_COMPLEX] = {{REAL, 2}, .complex = true},
    [RX_FLOAT_COMPLEX] = {{REAL, 4}, .complex = true},
    [RX_DOUBLE_COMPLEX] = {{REAL, 8}, .complex = true},
    [RX_QUAD_COMPLEX] = {{REAL, 16}, .complex = true},
    [RX_LONG_DOUBLE_COMPLEX] = {{EXTENDED, sizeof(long double)}, .complex = true},
    [RX_SHORT_INT] = {{SIGNED, 2}, .index = {SIGNED, 4}},
    [RX_INT_INT] = {{SIGNED, 4}, .index = {SIGNED, 4}},
    [RX_INT64_INT] = {{SIGNED, 8}, .index = {SIGNED, 4}},
    [RX_INT64_INT64] = {{SIGNED, 8}, .index = {SIGNED, 8}},
    [RX_FLOAT_INT] = {{REAL, 4}, .index = {SIGNED, 4}},
    [RX_DOUBLE_INT] = {{REAL, 8}, .index = {SIGNED, 4}},
    [RX_LONG_DOUBLE_INT] = {{EXTENDED, sizeof(long double)}, .index = {SIGNED, 4}},
    [RX_FLOAT_FLOAT] = {{REAL, 4}, .index = {REAL, 4}},
    [RX_DOUBLE_DOUBLE] = {{REAL, 8}, .index = {REAL, 8}},
};

enum {
    LONG_DOUBLE_BYTES = LDBL_MANT_DIG == 64 ? 10 : sizeof(long double)
};

/* Integers are read and written as the low bytes of a wider one. */
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "little-endian");

typedef union {
#ifdef __FLT16_MAX__
    _Float16 half;
#endif
    float single;
    double twice;
    long double extended;
    wide quad;
} any_real;

static __int128_t load_integer(scalar kind, const unsigned char *bytes)
{
    __int128_t value = kind.format == SIGNED && bytes[kind.size - 1] >= 0x80 ? -1 : 0;
    memcpy(&value, bytes, kind.size);
    return value;
}

/* Exact for every scalar but the 128-bit integer. */
static wide load(scalar kind, const unsigned char *bytes)
{
    any_real real;
    memcpy(&real, bytes, kind.size);
    if (kind.format < REAL)
        return (wide)load_integer(kind, bytes);
    if (kind.format == EXTENDED)
        return real.extended;
#ifdef __FLT16_MAX__
    if (kind.size == 2)
        return (float)real.half;
#endif
    return kind.size == 4 ? (wide)real.single : kind.size == 8 ? (wide)real.twice : real.quad;
}

static void store_real(scalar kind, unsigned char *bytes, wide value)
{
    any_real real = {.quad = value};
    if (kind.format == EXTENDED)
        real.extended = (long double)value;
    else if (kind.size == 8)
        real.twice = (double)value;
    else if (kind.size == 4)
        real.single = (float)value;
#ifdef __FLT16_MAX__
    else if (kind.size == 2)
        real.half = (_Float16)(float)value;
#endif
    memset(bytes, 0, kind.size);
    memcpy(bytes, &real, kind.format == EXTENDED ? LONG_DOUBLE_BYTES : kind.size);
}

size_t reference_size(rx_type type)
{
    element kind = elements_by_type[type];
    return kind.first.size * (kind.complex ? 2 : 1) + kind.index.size;
}

size_t reference_cut(rx_type type)
{
    return elements_by_type[type].index.size ? elements_by_type[type].first.size : 0;
}

bool reference_defines(rx_code code, rx_type type)
{
    element kind = elements_by_type[type];
    format first = kind.first.format;
    bool pair = kind.index.size, integer = !pair && (first == SIGNED || first == UNSIGNED);
    bool number = integer || (!pair && first >= REAL);
#ifndef __FLT16_MAX__
    number &= type != RX_HALF && type != RX_HALF_COMPLEX;
#endif
    switch (code) {
    case RX_NO_OP:
    case RX_REPLACE:
        return first != ABSENT;
    case RX_CAS:
        return integer || first == LOGICAL;
    case RX_SUM:
    case RX_PROD:
        return number;
    case RX_MIN:
    case RX_MAX:
        return number && !kind.complex;
    case RX_LAND:
    case RX_LOR:
    case RX_LXOR: /* only Fortran has 128-bit integers, and they are no truth values */
        return first == LOGICAL || (integer && type != RX_INT128);
    case RX_BAND:
    case RX_BOR:
    case RX_BXOR:
        return integer;
    case RX_MINLOC:
    case RX_MAXLOC:
        return pair;
    default:
        return false;
    }
}

static __uint128_t reduce_integers(rx_code code, __int128_t a, __int128_t b)
{
    __uint128_t x = a, y = b;
    const __uint128_t results[RX_CODE_COUNT] = {
        [RX_SUM] = x + y,   [RX_PROD] = x * y, [RX_MIN] = a < b ? x : y, [RX_MAX] = a > b ? x : y,
        [RX_LAND] = a && b, [RX_LOR] = a || b, [RX_LXOR] = !a != !b,     [RX_BAND] = x & y,
        [RX_BOR] = x | y,   [RX_BXOR] = x ^ y,
    };
    return results[code];
}

static void reduce_reals(rx_code code, element kind, unsigned char *target,
                         const unsigned char *source)
{
    scalar part = kind.first;
    wide a = load(part, target), c = load(part, source);
    if (kind.complex) {
        wide b = load(part, target + part.size), d = load(part, source + part.size);
        store_real(part, target, code == RX_SUM ? a + c : a * c - b * d);
        store_real(part, target + part.size, code == RX_SUM ? b + d : a * d + b * c);
    } else if (code == RX_SUM || code == RX_PROD) {
        store_real(part, target, code == RX_SUM ? a + c : a * c);
    } else {
        store_real(part, target, (code == RX_MIN) == (a < c) ? a : c);
    }
}

static bool source_wins(rx_code code, element kind, const unsigned char *target,
                        const unsigned char *source)
{
    wide old = load(kind.first, target), offered = load(kind.first, source);
    if (old != offered)
        return (code == RX_MINLOC) == (offered < old);
    return load(kind.index, source + kind.first.size) < load(kind.index, target + kind.first.size);
}

void reference_reduce(rx_code code, rx_type type, unsigned char *target,
                      const unsigned char *source)
{
    element kind = elements_by_type[type];
    if (kind.index.size) {
        if (source_wins(code, kind, target, source))
            memcpy(target, source, reference_size(type));
    } else if (kind.first.format >= REAL) {
        reduce_reals(code, kind, target, source);
    } else {
        __uint128_t result = reduce_integers(code, load_integer(kind.first, target),
                                             load_integer(kind.first, source));
        memcpy(target, &result, kind.first.size);
    }
}

static void random_scalar(scalar kind, unsigned char *bytes, bool small)
{
    if (kind.format >= REAL) {
        /* Under half of the type's digits, and more than a narrower type's product keeps. */
        unsigned digits = kind.format == EXTENDED ? LDBL_MANT_DIG / 2 - 1 : 3 * kind.size - 2;
        int64_t most = small ? 1 : (INT64_C(1) << digits) - 1;
        store_real(kind, bytes, (wide)((int64_t)random_below(2 * most + 1) - most) / 4);
        return;
    }
    __uint128_t top = (__uint128_t)1 << (8 * kind.size - 1), any = random_bits();
    any = any << 64 | random_bits();
    const __uint128_t choices[] = {0, 1, -(__uint128_t)1, top, top - 1, any, any, any};
    memcpy(bytes, &choices[random_below(small ? 3 : RX_COUNT_OF(choices))], kind.size);
}

void random_elements(rx_type type, unsigned char *elements, size_t bytes)
{
    element kind = elements_by_type[type];
    for (size_t at = 0; at < bytes; at += reference_size(type)) {
        random_scalar(kind.first, elements + at, kind.index.size && one_in(2));
        if (kind.complex || kind.index.size)
            random_scalar(kind.complex ? kind.first : kind.index, elements + at + kind.first.size,
                          false);
    }
}

void clear_padding(rx_type type, unsigned char *elements, size_t bytes)
{
    element kind = elements_by_type[type];
    if (kind.first.format != EXTENDED)
        return;
    for (size_t at = 0; at < bytes; at += kind.first.size + kind.index.size) {
        for (size_t i = LONG_DOUBLE_BYTES; i < kind.first.size; i++)
            elements[at + i] = 0;
    }
}
