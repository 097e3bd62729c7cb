#include "shapes.h"

#include "support/support.h"

#include <stdlib.h>

static void plain(struct shape *s, int n)
{
    s->type = MPI_INT;
    s->count = n;
    for (int i = 0; i < n; i++)
        s->place[i] = i;
}

static void shifted(struct shape *s, int n)
{
    int shift = 7;
    MPI_Type_create_indexed_block(1, n, &shift, MPI_INT, &s->type);
    for (int i = 0; i < n; i++)
        s->place[i] = shift + i;
}

static void vector(struct shape *s, int n)
{
    MPI_Type_vector(n / 2, 2, 5, MPI_INT, &s->type);
    for (int i = 0; i < n; i++)
        s->place[i] = i / 2 * 5 + i % 2;
}

static void backwards(struct shape *s, int n)
{
    MPI_Type_vector(n / 4, 4, -6, MPI_INT, &s->type);
    for (int i = 0; i < n; i++)
        s->place[i] = i / 4 * -6 + i % 4;
}

static void resized(struct shape *s, int n)
{
    MPI_Type_create_resized(MPI_INT, -(MPI_Aint)sizeof(int), 2 * sizeof(int), &s->type);
    s->count = n;
    for (int i = 0; i < n; i++)
        s->place[i] = 2 * i;
}

/* Blocks of 1 to 7 elements, on alternate sides of the buffer's address. */
static void scattered(struct shape *s, int n)
{
    int *lengths = test_alloc((size_t)n * sizeof(int));
    int *starts = test_alloc((size_t)n * sizeof(int));
    int blocks = 0;
    for (int done = 0; done < n; blocks++) {
        int length = 1 + blocks % 13 * 5 % 7;
        lengths[blocks] = length < n - done ? length : n - done;
        starts[blocks] = blocks % 2 ? -2 * done - lengths[blocks] : 2 * done;
        for (int i = 0; i < lengths[blocks]; i++)
            s->place[done++] = starts[blocks] + i;
    }
    MPI_Type_indexed(blocks, lengths, starts, MPI_INT, &s->type);
    free(lengths);
    free(starts);
}

static void subarray(struct shape *s, int n)
{
    const int whole[] = {n / 20 + 1, 4, 6}, part[] = {n / 20, 4, 5}, corner[] = {1, 0, 1};
    MPI_Type_create_subarray(3, whole, part, corner, MPI_ORDER_C, MPI_INT, &s->type);
    for (int i = 0; i < n; i++)
        s->place[i] = 24 + i / 5 * 6 + 1 + i % 5;
}

/* The columns of a matrix of four columns: instances of the type interleave. */
static void transposed(struct shape *s, int n)
{
    MPI_Datatype column;
    int rows = n / 4;
    MPI_Type_vector(rows, 1, 4, MPI_INT, &column);
    MPI_Type_create_resized(column, 0, sizeof(int), &s->type);
    MPI_Type_free(&column);
    s->count = 4;
    for (int i = 0; i < n; i++)
        s->place[i] = i % rows * 4 + i / rows;
}

static void nested(struct shape *s, int n)
{
    static const int within[] = {6, 8, 10, 0, 1};
    const int lengths[] = {1, 0, 2};
    const MPI_Aint starts[] = {6 * sizeof(int), 3 * sizeof(int), 0};
    MPI_Datatype members[] = {MPI_DATATYPE_NULL, MPI_INT, MPI_INT};
    MPI_Type_vector(3, 1, 2, MPI_INT, &members[0]);
    MPI_Type_create_struct(3, lengths, starts, members, &s->type);
    MPI_Type_free(&members[0]);
    s->count = n / 5;
    for (int i = 0; i < n; i++)
        s->place[i] = i / 5 * 11 + within[i % 5];
}

static const struct {
    const char *name;
    void (*build)(struct shape *s, int n);
} kinds[SHAPE_KINDS] = {
    {"plain", plain},         {"shifted", shifted},       {"vector", vector},
    {"backwards", backwards}, {"resized", resized},       {"scattered", scattered},
    {"subarray", subarray},   {"transposed", transposed}, {"nested", nested},
};

struct shape shape_make(int kind, int elements)
{
    struct shape shape = {.name = kinds[kind].name, .count = 1};
    require(elements % SHAPE_MULTIPLE == 0, "no shape has %d elements", elements);
    shape.place = test_alloc((size_t)elements * sizeof(int));
    kinds[kind].build(&shape, elements);
    if (shape.type != MPI_INT)
        MPI_Type_commit(&shape.type);
    return shape;
}

void shape_free_type(struct shape *shape)
{
    if (shape->type != MPI_INT && shape->type != MPI_DATATYPE_NULL)
        MPI_Type_free(&shape->type);
}

void shape_free(struct shape *shape)
{
    shape_free_type(shape);
    free(shape->place);
}
