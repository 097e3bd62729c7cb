/* Derived types of MPI_INT, each with a map of its elements worked out without MPI. */
#ifndef TESTS_SHAPES_H
#define TESTS_SHAPES_H

#include <mpi.h>

enum {
    SHAPE_KINDS = 9,
    SHAPE_MULTIPLE = 20, /* of which the number of elements is one */
    SHAPE_REACH = 3      /* n elements lie within this many times n ints, either way */
};

struct shape {
    const char *name;
    MPI_Datatype type;
    int count;
    int *place; /* of each element in turn, in ints from the buffer's address */
};

struct shape shape_make(int kind, int elements);
/* Frees the datatype alone, and keeps the map. */
void shape_free_type(struct shape *shape);
void shape_free(struct shape *shape);

#endif
