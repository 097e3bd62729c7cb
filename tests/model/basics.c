/* Predefined types and the model's own arithmetic on them.
 *
 * Floating-point values are small whole numbers and their factors are positive, so every sum and
 * product is exact in any order and no negative zero arises. */
#include "model.h"

#include <float.h>

#define SCALAR(name, family, type)                                                                 \
    {                                                                                              \
#name, name, family, sizeof(type), 0, sizeof(type)                                         \
    }
#define PAIR(name, family, type)                                                                   \
    {                                                                                              \
#name, name, family, sizeof(type), offsetof(struct pair_of_##type, index),                 \
            sizeof(struct pair_of_##type)                                                          \
    }
#define DECLARE_PAIR(type)                                                                         \
    struct pair_of_##type {                                                                        \
        type value;                                                                                \
        int index;                                                                                 \
    }

typedef long double long_double;

DECLARE_PAIR(short);
DECLARE_PAIR(int);
DECLARE_PAIR(long);
DECLARE_PAIR(float);
DECLARE_PAIR(double);
DECLARE_PAIR(long_double);

enum {
    LONG_DOUBLE_BYTES = LDBL_MANT_DIG == 64 ? 10 : sizeof(long double)
};

/* The types that programs use most appear more than once. */
static const struct basic basics[] = {
    SCALAR(MPI_BYTE, BYTE, char),
    SCALAR(MPI_BYTE, BYTE, char),
    SCALAR(MPI_INT, SIGNED, int),
    SCALAR(MPI_INT, SIGNED, int),
    SCALAR(MPI_LONG, SIGNED, long),
    SCALAR(MPI_DOUBLE, REAL, double),
    SCALAR(MPI_DOUBLE, REAL, double),
    SCALAR(MPI_SIGNED_CHAR, SIGNED, char),
    SCALAR(MPI_UNSIGNED_CHAR, UNSIGNED, char),
    SCALAR(MPI_SHORT, SIGNED, short),
    SCALAR(MPI_UNSIGNED_SHORT, UNSIGNED, short),
    SCALAR(MPI_UNSIGNED, UNSIGNED, int),
    SCALAR(MPI_UNSIGNED_LONG, UNSIGNED, long),
    SCALAR(MPI_LONG_LONG, SIGNED, long long),
    SCALAR(MPI_UNSIGNED_LONG_LONG, UNSIGNED, long long),
    SCALAR(MPI_INT8_T, SIGNED, int8_t),
    SCALAR(MPI_UINT8_T, UNSIGNED, int8_t),
    SCALAR(MPI_INT16_T, SIGNED, int16_t),
    SCALAR(MPI_UINT16_T, UNSIGNED, int16_t),
    SCALAR(MPI_INT32_T, SIGNED, int32_t),
    SCALAR(MPI_UINT32_T, UNSIGNED, int32_t),
    SCALAR(MPI_INT64_T, SIGNED, int64_t),
    SCALAR(MPI_UINT64_T, UNSIGNED, int64_t),
    SCALAR(MPI_C_BOOL, BOOLEAN, bool),
    SCALAR(MPI_FLOAT, REAL, float),
    SCALAR(MPI_LONG_DOUBLE, REAL, long double),
    SCALAR(MPI_C_FLOAT_COMPLEX, COMPLEX, float _Complex),
    SCALAR(MPI_C_DOUBLE_COMPLEX, COMPLEX, double _Complex),
    SCALAR(MPI_C_LONG_DOUBLE_COMPLEX, COMPLEX, long double _Complex),
    PAIR(MPI_SHORT_INT, INTEGER_PAIR, short),
    PAIR(MPI_2INT, INTEGER_PAIR, int),
    PAIR(MPI_LONG_INT, INTEGER_PAIR, long),
    PAIR(MPI_FLOAT_INT, REAL_PAIR, float),
    PAIR(MPI_DOUBLE_INT, REAL_PAIR, double),
    PAIR(MPI_LONG_DOUBLE_INT, REAL_PAIR, long_double),
    {"record", MPI_DATATYPE_NULL, RECORD, 3, 8, 12},
    {"record", MPI_DATATYPE_NULL, RECORD, 4, 4, 8},
};

#define NAMED(name) [name] = {"MPI_" #name, MPI_##name}

static const struct {
    const char *name;
    MPI_Op op;
} reductions[] = {NAMED(SUM),    NAMED(PROD),   NAMED(MIN),     NAMED(MAX),  NAMED(LAND),
                  NAMED(LOR),    NAMED(LXOR),   NAMED(BAND),    NAMED(BOR),  NAMED(BXOR),
                  NAMED(MINLOC), NAMED(MAXLOC), NAMED(REPLACE), NAMED(NO_OP)};

MPI_Op reduction_op(enum reduction reduction)
{
    return reductions[reduction].op;
}

const char *reduction_name(enum reduction reduction)
{
    return reductions[reduction].name;
}

bool basic_is_integer(const struct basic *b)
{
    return b->family <= BYTE;
}

bool basic_can_swap(const struct basic *b)
{
    return b->family <= BOOLEAN;
}

size_t basic_size(const struct basic *b)
{
    return b->value_size + (b->index_at ? sizeof(int) : 0);
}

size_t basic_span(const struct basic *b)
{
    return b->index_at ? b->index_at + sizeof(int) : b->value_size;
}

const struct basic *basic_draw(struct random *r, bool integers_only, bool reducible)
{
    for (;;) {
        const struct basic *b = &basics[below(r, LENGTH(basics))];
        if (options.no_long_double && strstr(b->name, "LONG_DOUBLE"))
            continue;
        if (integers_only ? basic_is_integer(b) : !reducible || b->family != RECORD)
            return b;
    }
}

/* A commutative one that MPI defines for the type. */
enum reduction reduction_draw(struct random *r, const struct basic *b)
{
    static const struct {
        enum reduction first, last;
    } defined[] = {[SIGNED] = {SUM, BXOR},
                   [UNSIGNED] = {SUM, BXOR},
                   [BYTE] = {BAND, BXOR},
                   [BOOLEAN] = {LAND, LXOR},
                   [REAL] = {SUM, MAX},
                   [COMPLEX] = {SUM, PROD},
                   [INTEGER_PAIR] = {MINLOC, MAXLOC},
                   [REAL_PAIR] = {MINLOC, MAXLOC}};
    enum reduction first = defined[b->family].first, last = defined[b->family].last;
    if (first == SUM && chance(r, 35))
        return SUM;
    return first + below(r, last - first + 1);
}

#define LOAD(type, at) (*(type *)memcpy(&(type){0}, at, sizeof(type)))
#define STORE(type, at, value) memcpy(at, &(type){(type)(value)}, sizeof(type))

static uint64_t load_integer(const unsigned char *at, size_t size)
{
    return size == 1   ? *at
           : size == 2 ? LOAD(uint16_t, at)
           : size == 4 ? LOAD(uint32_t, at)
                       : LOAD(uint64_t, at);
}

static void store_integer(unsigned char *at, size_t size, uint64_t value)
{
    if (size == 1)
        STORE(uint8_t, at, value);
    else if (size == 2)
        STORE(uint16_t, at, value);
    else if (size == 4)
        STORE(uint32_t, at, value);
    else
        STORE(uint64_t, at, value);
}

static double load_real(const unsigned char *at, size_t size)
{
    return size == 4   ? LOAD(float, at)
           : size == 8 ? LOAD(double, at)
                       : (double)LOAD(long_double, at);
}

static void store_real(unsigned char *at, size_t size, double value)
{
    if (size == 4) {
        STORE(float, at, value);
    } else if (size == 8) {
        STORE(double, at, value);
    } else {
        STORE(long_double, at, value);
        memset(at + LONG_DOUBLE_BYTES, 0, size - LONG_DOUBLE_BYTES);
    }
}

static void fill_one(unsigned char *at, const struct basic *b, enum reduction use, uint64_t bits)
{
    size_t size = b->value_size, half = size / 2;
    int whole = use == PROD ? 1 + (int)(bits & 1) : (int)(bits % 1001) - 500;
    int tied = (int)(bits & 3) - 2;
    switch (b->family) {
    case BOOLEAN:
        *at = bits & 1;
        break;
    case REAL:
        store_real(at, size, whole);
        break;
    case COMPLEX:
        store_real(at, half, whole);
        store_real(at + half, half, use == PROD ? 1 : (int)((bits >> 20) % 1001) - 500);
        break;
    case INTEGER_PAIR:
        store_integer(at, size, (uint64_t)tied);
        break;
    case REAL_PAIR:
        store_real(at, size, tied);
        break;
    case RECORD:
        memcpy(at, &bits, size);
        break;
    default:
        /* Random integers are seldom false, and their products soon reach zero. */
        if (use >= LAND && use <= LXOR && (bits >> 13 & 1))
            bits = 0;
        store_integer(at, size, use == PROD ? bits | 1 : bits);
    }
    if (b->index_at)
        STORE(int, at + b->index_at, bits >> 32);
}

void cells_fill(struct cells to, size_t count, const struct basic *b, enum reduction use,
                struct random *r)
{
    bool any_bits = basic_is_integer(b) && use != PROD && (use < LAND || use > LXOR);
    if (any_bits && to.pitch == b->value_size) {
        draw_bytes(r, to.at, count * to.pitch);
        return;
    }
    for (size_t i = 0; i < count; i++)
        fill_one(to.at + i * to.pitch, b, use, draw(r));
}

static uint64_t combine_integers(uint64_t a, uint64_t b, uint64_t sign, enum reduction reduction)
{
    switch (reduction) {
    case SUM:
        return a + b;
    case PROD:
        return a * b;
    case MIN:
        return (a ^ sign) < (b ^ sign) ? a : b;
    case MAX:
        return (a ^ sign) > (b ^ sign) ? a : b;
    case LAND:
        return a && b;
    case LOR:
        return a || b;
    case LXOR:
        return !a != !b;
    case BAND:
        return a & b;
    case BOR:
        return a | b;
    default:
        return a ^ b;
    }
}

static uint64_t sign_bit(const struct basic *b)
{
    bool is_signed = b->family == SIGNED || b->family == INTEGER_PAIR;
    return is_signed ? (uint64_t)1 << (8 * b->value_size - 1) : 0;
}

static void reduce_real(unsigned char *to, const unsigned char *from, size_t size,
                        enum reduction reduction)
{
    double a = load_real(to, size), b = load_real(from, size);
    if (reduction == SUM || reduction == PROD)
        store_real(to, size, reduction == SUM ? a + b : a * b);
    else
        store_real(to, size, (a < b) == (reduction == MIN) ? a : b);
}

static void reduce_complex(unsigned char *to, const unsigned char *from, size_t half,
                           enum reduction reduction)
{
    double a = load_real(to, half), b = load_real(to + half, half);
    double c = load_real(from, half), d = load_real(from + half, half);
    store_real(to, half, reduction == SUM ? a + c : a * c - b * d);
    store_real(to + half, half, reduction == SUM ? b + d : a * d + b * c);
}

static void copy_one(unsigned char *to, const unsigned char *from, const struct basic *b)
{
    memcpy(to, from, b->value_size);
    if (b->index_at)
        memcpy(to + b->index_at, from + b->index_at, sizeof(int));
}

static bool pair_is_less(const unsigned char *x, const unsigned char *y, const struct basic *b)
{
    size_t size = b->value_size;
    if (b->family == REAL_PAIR)
        return load_real(x, size) < load_real(y, size);
    return (load_integer(x, size) ^ sign_bit(b)) < (load_integer(y, size) ^ sign_bit(b));
}

static void reduce_pair(unsigned char *to, const unsigned char *from, const struct basic *b,
                        enum reduction reduction)
{
    bool less = pair_is_less(from, to, b), greater = pair_is_less(to, from, b);
    bool wins_tie = LOAD(int, from + b->index_at) < LOAD(int, to + b->index_at);
    if (less || greater ? less == (reduction == MINLOC) : wins_tie)
        copy_one(to, from, b);
}

static void reduce_one(unsigned char *to, const unsigned char *from, const struct basic *b,
                       enum reduction reduction)
{
    size_t size = b->value_size;
    if (reduction == REPLACE)
        copy_one(to, from, b);
    else if (b->family <= BOOLEAN)
        store_integer(to, size,
                      combine_integers(load_integer(to, size), load_integer(from, size),
                                       sign_bit(b), reduction));
    else if (b->family == REAL)
        reduce_real(to, from, size, reduction);
    else if (b->family == COMPLEX)
        reduce_complex(to, from, size / 2, reduction);
    else
        reduce_pair(to, from, b, reduction);
}

void cells_reduce(struct cells to, struct cells from, size_t count, const struct basic *b,
                  enum reduction reduction)
{
    if (reduction == NO_OP)
        return;
    if (reduction == REPLACE && to.pitch == b->value_size && from.pitch == b->value_size) {
        memcpy(to.at, from.at, count * to.pitch);
        return;
    }
    for (size_t i = 0; i < count; i++)
        reduce_one(to.at + i * to.pitch, from.at + i * from.pitch, b, reduction);
}

void cells_scrub(struct cells cells, size_t count, const struct basic *b)
{
    size_t part = b->family == COMPLEX ? b->value_size / 2 : b->value_size;
    if (part <= sizeof(double))
        return;
    for (size_t i = 0; i < count; i++)
        for (size_t at = 0; at < b->value_size; at += part)
            memset(cells.at + i * cells.pitch + at + LONG_DOUBLE_BYTES, 0,
                   part - LONG_DOUBLE_BYTES);
}
