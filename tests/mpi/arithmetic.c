/* Integers are worked in 64 bits and cut to size. Floating values are small multiples of a quarter,
 * so that their sums and products are exact in every format. */
#include "arithmetic.h"

#include <float.h>
#include <string.h>

#if LDBL_MANT_DIG == 113
typedef long double quadruple;
#else
typedef __float128 quadruple;
#endif

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "integers are cut by copying a prefix");

union real {
    float single;
    double twice;
    long double extended;
    quadruple quad;
};

static bool is_real(struct field f)
{
    return f.encoding == IEEE || f.encoding == EXTENDED;
}

static uint64_t load_bits(struct field f, const void *element)
{
    uint64_t bits = 0;
    memcpy(&bits, (const char *)element + f.offset, f.size);
    if (f.encoding == SIGNED && f.size > 0 && f.size < 8 && bits >> (8 * f.size - 1))
        bits |= UINT64_MAX << (8 * f.size);
    return bits;
}

static void store_bits(struct field f, void *element, uint64_t bits)
{
    memcpy((char *)element + f.offset, &bits, f.size);
}

static double load_real(struct field f, const void *element)
{
    union real r = {.quad = 0};
    memcpy(&r, (const char *)element + f.offset, f.size);
    if (f.encoding == EXTENDED)
        return (double)r.extended;
    if (f.size == sizeof r.quad)
        return (double)r.quad;
    return f.size == sizeof r.twice ? r.twice : r.single;
}

static void store_real(struct field f, void *element, double value)
{
    union real r = {.quad = 0};
    if (f.encoding == EXTENDED)
        r.extended = value;
    else if (f.size == sizeof r.quad)
        r.quad = value;
    else if (f.size == sizeof r.twice)
        r.twice = value;
    else
        r.single = (float)value;
    memcpy((char *)element + f.offset, &r, f.size);
}

static bool less(struct field f, const void *a, const void *b)
{
    if (is_real(f))
        return load_real(f, a) < load_real(f, b);
    if (f.encoding == SIGNED)
        return (int64_t)load_bits(f, a) < (int64_t)load_bits(f, b);
    return load_bits(f, a) < load_bits(f, b);
}

static uint64_t scramble(uint64_t x)
{
    for (int round = 0; round < 3; round++)
        x = (x ^ (x >> 31)) * 0xd1342543de82ef95U + 1;
    return x ^ (x >> 32);
}

/* Pairs draw from few values, so that ties are common. Integers include zero, and values that are
 * true by their top bit alone. */
static void draw_field(enum group group, struct field f, void *element, uint64_t random)
{
    uint64_t choice = scramble(random);
    int64_t small = group == PAIR ? (int64_t)(choice % 5) - 2 : (int64_t)(choice % 200) - 100;
    if (is_real(f))
        store_real(f, element, (double)small + 0.25);
    else if (group == PAIR)
        store_bits(f, element, (uint64_t)small);
    else if (group == LOGICAL)
        store_bits(f, element, choice % 2);
    else if (choice % 4 == 0)
        store_bits(f, element, (choice / 4 % 2) << (8 * f.size - 1));
    else
        store_bits(f, element, random);
}

void element_draw(const struct basic_type *type, void *element, uint64_t seed)
{
    draw_field(type->group, type->first, element, scramble(2 * seed));
    if (type->second.size > 0)
        draw_field(type->group, type->second, element, scramble(2 * seed + 1));
}

void element_copy(const struct basic_type *type, void *to, const void *from)
{
    size_t second = type->second.offset;
    memcpy(to, from, type->first.size);
    memcpy((char *)to + second, (const char *)from + second, type->second.size);
}

void element_normalise(const struct basic_type *type, void *element)
{
    const size_t used = LDBL_MANT_DIG == 64 ? 10 : sizeof(long double);
    const struct field fields[] = {type->first, type->second};
    for (int i = 0; i < LENGTH(fields); i++)
        if (fields[i].encoding == EXTENDED && fields[i].size > 0)
            memset((char *)element + fields[i].offset + used, 0, fields[i].size - used);
}

static uint64_t combine_bits(MPI_Op op, uint64_t a, uint64_t b)
{
    if (op == MPI_SUM)
        return a + b;
    if (op == MPI_PROD)
        return a * b;
    if (op == MPI_LAND)
        return a && b;
    if (op == MPI_LOR)
        return a || b;
    if (op == MPI_LXOR)
        return !a != !b;
    if (op == MPI_BAND)
        return a & b;
    return op == MPI_BOR ? a | b : a ^ b;
}

static void combine_reals(const struct basic_type *type, MPI_Op op, void *target,
                          const void *operand)
{
    bool is_complex = type->group == COMPLEX;
    double a = load_real(type->first, target), c = load_real(type->first, operand);
    double b = is_complex ? load_real(type->second, target) : 0;
    double d = is_complex ? load_real(type->second, operand) : 0;
    store_real(type->first, target, op == MPI_SUM ? a + c : a * c - b * d);
    if (is_complex)
        store_real(type->second, target, op == MPI_SUM ? b + d : a * d + b * c);
}

static bool operand_wins(const struct basic_type *type, MPI_Op op, const void *target,
                         const void *operand)
{
    bool maximum = op == MPI_MAX || op == MPI_MAXLOC;
    if (less(type->first, target, operand))
        return maximum;
    if (less(type->first, operand, target))
        return !maximum;
    return type->group == PAIR && less(type->second, operand, target);
}

void element_reduce(const struct basic_type *type, MPI_Op op, void *target, const void *operand)
{
    struct field f = type->first;
    bool chooses = op == MPI_MAX || op == MPI_MIN || op == MPI_MAXLOC || op == MPI_MINLOC;
    if (op == MPI_REPLACE || (chooses && operand_wins(type, op, target, operand)))
        element_copy(type, target, operand);
    else if (op == MPI_NO_OP || chooses)
        return;
    else if (is_real(f))
        combine_reals(type, op, target, operand);
    else
        store_bits(f, target, combine_bits(op, load_bits(f, target), load_bits(f, operand)));
}
