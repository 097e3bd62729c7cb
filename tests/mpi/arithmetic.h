/* A serial model of the predefined operations on the predefined types, from the MPI standard. */
#ifndef TESTS_ARITHMETIC_H
#define TESTS_ARITHMETIC_H

#include "support/support.h"

/* The standard's groups of types, which decide the operations that a type allows. */
enum group {
    C_INTEGER = 1 << 0,
    OTHER_INTEGER = 1 << 1, /* Fortran and multi-language */
    FLOATING = 1 << 2,
    LOGICAL = 1 << 3,
    COMPLEX = 1 << 4,
    BYTE = 1 << 5,
    PAIR = 1 << 6,
    TEXT = 1 << 7,
    ANY_INTEGER = C_INTEGER | OTHER_INTEGER,
    ANY_GROUP = (1 << 8) - 1
};

enum encoding {
    SIGNED,
    UNSIGNED,
    IEEE,    /* 4, 8 or 16 bytes */
    EXTENDED /* C's long double */
};

struct field {
    enum encoding encoding;
    size_t size, offset;
};

/* The second field is the imaginary part or the index, and has no size in other types. */
struct basic_type {
    const char *name;
    MPI_Datatype type;
    enum group group;
    size_t extent;
    struct field first, second;
};

struct operation {
    const char *name;
    MPI_Op op;
    unsigned groups;
};

extern const struct basic_type basic_types[];
extern const int basic_type_count;
extern const struct operation operations[];
extern const int operation_count;

/* These write an element's fields, at any alignment, and leave its padding alone. */
void element_draw(const struct basic_type *type, void *element, uint64_t seed);
void element_copy(const struct basic_type *type, void *to, const void *from);
void element_reduce(const struct basic_type *type, MPI_Op op, void *target, const void *operand);
/* Clears the bytes inside a long double that hold no part of its value. */
void element_normalise(const struct basic_type *type, void *element);

#endif
