/* Every predefined type and operation. Fortran types have gfortran's default kinds. */
#include "arithmetic.h"

#include <wchar.h>

/* clang-format off */
#define SINGLE(name, group, encoding, size) \
    {#name, name, group, size, {encoding, size, 0}, {encoding, 0, 0}}
#define TWIN(name, group, encoding, size) \
    {#name, name, group, (size_t)2 * (size), {encoding, size, 0}, {encoding, size, size}}
#define INDEXED(name, encoding, tag) \
    {#name, name, PAIR, sizeof(struct tag), {encoding, sizeof(((struct tag *)0)->value), 0}, \
     {SIGNED, sizeof(int), offsetof(struct tag, index)}}
/* clang-format on */

struct short_int {
    short value;
    int index;
};
struct long_int {
    long value;
    int index;
};
struct float_int {
    float value;
    int index;
};
struct double_int {
    double value;
    int index;
};
struct long_double_int {
    long double value;
    int index;
};

const struct basic_type basic_types[] = {
    SINGLE(MPI_SIGNED_CHAR, C_INTEGER, SIGNED, 1),
    SINGLE(MPI_UNSIGNED_CHAR, C_INTEGER, UNSIGNED, 1),
    SINGLE(MPI_SHORT, C_INTEGER, SIGNED, sizeof(short)),
    SINGLE(MPI_UNSIGNED_SHORT, C_INTEGER, UNSIGNED, sizeof(short)),
    SINGLE(MPI_INT, C_INTEGER, SIGNED, sizeof(int)),
    SINGLE(MPI_UNSIGNED, C_INTEGER, UNSIGNED, sizeof(int)),
    SINGLE(MPI_LONG, C_INTEGER, SIGNED, sizeof(long)),
    SINGLE(MPI_UNSIGNED_LONG, C_INTEGER, UNSIGNED, sizeof(long)),
    SINGLE(MPI_LONG_LONG, C_INTEGER, SIGNED, sizeof(long long)),
    SINGLE(MPI_UNSIGNED_LONG_LONG, C_INTEGER, UNSIGNED, sizeof(long long)),
    SINGLE(MPI_INT8_T, C_INTEGER, SIGNED, 1),
    SINGLE(MPI_UINT8_T, C_INTEGER, UNSIGNED, 1),
    SINGLE(MPI_INT16_T, C_INTEGER, SIGNED, 2),
    SINGLE(MPI_UINT16_T, C_INTEGER, UNSIGNED, 2),
    SINGLE(MPI_INT32_T, C_INTEGER, SIGNED, 4),
    SINGLE(MPI_UINT32_T, C_INTEGER, UNSIGNED, 4),
    SINGLE(MPI_INT64_T, C_INTEGER, SIGNED, 8),
    SINGLE(MPI_UINT64_T, C_INTEGER, UNSIGNED, 8),

    SINGLE(MPI_AINT, OTHER_INTEGER, SIGNED, sizeof(MPI_Aint)),
    SINGLE(MPI_OFFSET, OTHER_INTEGER, SIGNED, sizeof(MPI_Offset)),
    SINGLE(MPI_COUNT, OTHER_INTEGER, SIGNED, sizeof(MPI_Count)),
    SINGLE(MPI_INTEGER, OTHER_INTEGER, SIGNED, 4),
    SINGLE(MPI_INTEGER1, OTHER_INTEGER, SIGNED, 1),
    SINGLE(MPI_INTEGER2, OTHER_INTEGER, SIGNED, 2),
    SINGLE(MPI_INTEGER4, OTHER_INTEGER, SIGNED, 4),
    SINGLE(MPI_INTEGER8, OTHER_INTEGER, SIGNED, 8),

    SINGLE(MPI_FLOAT, FLOATING, IEEE, 4),
    SINGLE(MPI_DOUBLE, FLOATING, IEEE, 8),
    SINGLE(MPI_LONG_DOUBLE, FLOATING, EXTENDED, sizeof(long double)),
    SINGLE(MPI_REAL, FLOATING, IEEE, 4),
    SINGLE(MPI_DOUBLE_PRECISION, FLOATING, IEEE, 8),
    SINGLE(MPI_REAL4, FLOATING, IEEE, 4),
    SINGLE(MPI_REAL8, FLOATING, IEEE, 8),
    SINGLE(MPI_REAL16, FLOATING, IEEE, 16),

    SINGLE(MPI_C_BOOL, LOGICAL, UNSIGNED, sizeof(bool)),
    SINGLE(MPI_CXX_BOOL, LOGICAL, UNSIGNED, sizeof(bool)),
    SINGLE(MPI_LOGICAL, LOGICAL, UNSIGNED, 4),
    SINGLE(MPI_LOGICAL1, LOGICAL, UNSIGNED, 1),
    SINGLE(MPI_LOGICAL2, LOGICAL, UNSIGNED, 2),
    SINGLE(MPI_LOGICAL4, LOGICAL, UNSIGNED, 4),
    SINGLE(MPI_LOGICAL8, LOGICAL, UNSIGNED, 8),

    TWIN(MPI_C_FLOAT_COMPLEX, COMPLEX, IEEE, 4),
    TWIN(MPI_C_DOUBLE_COMPLEX, COMPLEX, IEEE, 8),
    TWIN(MPI_C_LONG_DOUBLE_COMPLEX, COMPLEX, EXTENDED, sizeof(long double)),
    TWIN(MPI_CXX_FLOAT_COMPLEX, COMPLEX, IEEE, 4),
    TWIN(MPI_CXX_DOUBLE_COMPLEX, COMPLEX, IEEE, 8),
    TWIN(MPI_CXX_LONG_DOUBLE_COMPLEX, COMPLEX, EXTENDED, sizeof(long double)),
    TWIN(MPI_COMPLEX, COMPLEX, IEEE, 4),
    TWIN(MPI_DOUBLE_COMPLEX, COMPLEX, IEEE, 8),
    TWIN(MPI_COMPLEX8, COMPLEX, IEEE, 4),
    TWIN(MPI_COMPLEX16, COMPLEX, IEEE, 8),
    TWIN(MPI_COMPLEX32, COMPLEX, IEEE, 16),

    INDEXED(MPI_SHORT_INT, SIGNED, short_int),
    INDEXED(MPI_LONG_INT, SIGNED, long_int),
    INDEXED(MPI_FLOAT_INT, IEEE, float_int),
    INDEXED(MPI_DOUBLE_INT, IEEE, double_int),
    INDEXED(MPI_LONG_DOUBLE_INT, EXTENDED, long_double_int),
    TWIN(MPI_2INT, PAIR, SIGNED, sizeof(int)),
    TWIN(MPI_2INTEGER, PAIR, SIGNED, 4),
    TWIN(MPI_2REAL, PAIR, IEEE, 4),
    TWIN(MPI_2DOUBLE_PRECISION, PAIR, IEEE, 8),

    SINGLE(MPI_BYTE, BYTE, UNSIGNED, 1),
    SINGLE(MPI_CHAR, TEXT, UNSIGNED, 1),
    SINGLE(MPI_WCHAR, TEXT, UNSIGNED, sizeof(wchar_t)),
    SINGLE(MPI_CHARACTER, TEXT, UNSIGNED, 1),
};
const int basic_type_count = LENGTH(basic_types);

const struct operation operations[] = {
    {"MPI_MAX", MPI_MAX, ANY_INTEGER | FLOATING},
    {"MPI_MIN", MPI_MIN, ANY_INTEGER | FLOATING},
    {"MPI_SUM", MPI_SUM, ANY_INTEGER | FLOATING | COMPLEX},
    {"MPI_PROD", MPI_PROD, ANY_INTEGER | FLOATING | COMPLEX},
    {"MPI_LAND", MPI_LAND, C_INTEGER | LOGICAL},
    {"MPI_LOR", MPI_LOR, C_INTEGER | LOGICAL},
    {"MPI_LXOR", MPI_LXOR, C_INTEGER | LOGICAL},
    {"MPI_BAND", MPI_BAND, ANY_INTEGER | BYTE},
    {"MPI_BOR", MPI_BOR, ANY_INTEGER | BYTE},
    {"MPI_BXOR", MPI_BXOR, ANY_INTEGER | BYTE},
    {"MPI_MAXLOC", MPI_MAXLOC, PAIR},
    {"MPI_MINLOC", MPI_MINLOC, PAIR},
    {"MPI_REPLACE", MPI_REPLACE, ANY_GROUP},
    {"MPI_NO_OP", MPI_NO_OP, ANY_GROUP},
};
const int operation_count = LENGTH(operations);
