/* The datatypes of mixed cells. */
#include "mix.h"

#include <stdlib.h>

static int draw(uint32_t *seed, int least, int most)
{
    *seed = *seed * 1664525U + 1013904223U;
    return least + (int)((*seed >> 8) % (uint32_t)(most - least + 1));
}

static int at_least_two(int number)
{
    return number < 2 ? 2 : number;
}

static int root_of(int number)
{
    int root = 1;
    while ((root + 1) * (root + 1) <= number)
        root++;
    return root;
}

/* Rows are single elements, a few, or as long as they are many. */
static void draw_rows(struct mix_shape *self, int elements, uint32_t *seed)
{
    const int blocks[] = {1, draw(seed, 2, 7), root_of(elements)};
    self->block = blocks[draw(seed, 0, 2)];
    int rows = at_least_two(elements / self->block);
    self->planes = self->constructor == MIX_SUBARRAY_3D ? at_least_two(root_of(rows)) : 1;
    self->rows = at_least_two(rows / self->planes);
    self->row_step = self->block + draw(seed, 1, 2 * self->block + 2);
    self->plane_step = (self->rows + draw(seed, 1, 2)) * self->row_step;
    self->extent = self->planes * self->plane_step;
    self->elements = self->planes * self->rows * self->block;
}

/* A struct has a few fields and is repeated. A list is long, and sometimes repeated too. */
static void draw_pieces(struct mix_shape *self, int elements, uint32_t *seed)
{
    bool is_struct = self->constructor == MIX_STRUCT;
    int longest = is_struct ? 3 : draw(seed, 1, 3) * draw(seed, 1, 6), fields = draw(seed, 2, 4);
    int fixed = self->constructor == MIX_INDEXED_BLOCK ? draw(seed, 1, 4) : 0;
    self->count = is_struct || draw(seed, 0, 3) ? 1 : draw(seed, 2, 5);
    size_t most = (size_t)elements + 4;
    self->lengths = memory_allocate(most * sizeof(int));
    self->starts = memory_allocate(most * sizeof(int));
    self->byte_starts = memory_allocate(most * sizeof(MPI_Aint));
    self->types = memory_allocate(4 * sizeof(MPI_Datatype));
    while (is_struct ? self->pieces < fields
                     : self->pieces < 2 || self->elements * self->count < elements) {
        int piece = self->pieces++, length = fixed ? fixed : draw(seed, 1, longest);
        self->lengths[piece] = length;
        self->starts[piece] = self->extent;
        self->byte_starts[piece] = (MPI_Aint)self->extent * self->size;
        self->types[piece % 4] = self->element;
        self->elements += length;
        self->extent += length + draw(seed, 1, is_struct ? 2 : 5);
    }
    if (is_struct)
        self->count = at_least_two(elements / self->elements);
    else /* as MPI has it */
        self->extent = self->starts[self->pieces - 1] + self->lengths[self->pieces - 1];
    self->elements *= self->count;
}

void mix_shape_draw(struct mix_shape *shape, int elements, uint32_t seed)
{
    MPI_Type_size(shape->element, &shape->size);
    shape->count = 1;
    if (shape->constructor >= MIX_STRUCT) {
        draw_pieces(shape, elements, &seed);
    } else if (shape->constructor >= MIX_VECTOR) {
        draw_rows(shape, elements, &seed);
    } else {
        shape->rows = shape->planes = 1;
        shape->block = shape->extent = shape->elements = elements;
    }
}

static MPI_Datatype subarray_of(const struct mix_shape *self)
{
    int whole[] = {self->planes, self->plane_step / self->row_step, self->row_step};
    int part[] = {self->planes, self->rows, self->block}, corner[] = {0, 0, 0};
    int skipped = self->constructor == MIX_SUBARRAY_2D;
    MPI_Datatype type;
    MPI_Type_create_subarray(3 - skipped, whole + skipped, part + skipped, corner, MPI_ORDER_C,
                             self->element, &type);
    return type;
}

static MPI_Datatype struct_of(const struct mix_shape *self)
{
    MPI_Datatype fields, type;
    MPI_Type_create_struct(self->pieces, self->lengths, self->byte_starts, self->types, &fields);
    MPI_Type_create_resized(fields, 0, (MPI_Aint)self->extent * self->size, &type);
    MPI_Type_free(&fields);
    return type;
}

MPI_Datatype mix_shape_type(const struct mix_shape *shape)
{
    const struct mix_shape *s = shape;
    MPI_Datatype type;
    switch (s->constructor) {
    case MIX_VECTOR:
        MPI_Type_vector(s->rows, s->block, s->row_step, s->element, &type);
        break;
    case MIX_HVECTOR:
        MPI_Type_create_hvector(s->rows, s->block, (MPI_Aint)s->row_step * s->size, s->element,
                                &type);
        break;
    case MIX_SUBARRAY_2D:
    case MIX_SUBARRAY_3D:
        type = subarray_of(s);
        break;
    case MIX_STRUCT:
        type = struct_of(s);
        break;
    case MIX_INDEXED_BLOCK:
        MPI_Type_create_indexed_block(s->pieces, s->lengths[0], s->starts, s->element, &type);
        break;
    case MIX_INDEXED:
        MPI_Type_indexed(s->pieces, s->lengths, s->starts, s->element, &type);
        break;
    case MIX_HINDEXED:
        MPI_Type_create_hindexed(s->pieces, s->lengths, s->byte_starts, s->element, &type);
        break;
    default:
        MPI_Type_contiguous(s->block, s->element, &type);
    }
    MPI_Type_commit(&type);
    return type;
}

void mix_shape_free(struct mix_shape *shape)
{
    free(shape->lengths);
    free(shape->starts);
    free(shape->byte_starts);
    free((void *)shape->types);
}

struct by_hand {
    char *to;
    const char *from;
    bool to_is_spread, from_is_spread, adds, wide;
};

/* Integer sums stand for all, since they cost the same. */
static inline __attribute__((always_inline)) void move_run(struct by_hand how, long spread,
                                                           long packed, int length)
{
    long to = how.to_is_spread ? spread : packed, from = how.from_is_spread ? spread : packed;
    for (int i = 0; how.wide && i < length; i++)
        ((uint64_t *)how.to)[to + i] =
            ((const uint64_t *)how.from)[from + i] + (how.adds ? ((uint64_t *)how.to)[to + i] : 0);
    for (int i = 0; !how.wide && i < length; i++)
        ((uint32_t *)how.to)[to + i] =
            ((const uint32_t *)how.from)[from + i] + (how.adds ? ((uint32_t *)how.to)[to + i] : 0);
}

static inline __attribute__((always_inline)) void move_all(struct mix_shape s, struct by_hand how)
{
    long packed = 0;
    for (long repeat = 0; s.pieces && repeat < s.count; repeat++) {
        for (int piece = 0; piece < s.pieces; packed += s.lengths[piece++])
            move_run(how, repeat * s.extent + s.starts[piece], packed, s.lengths[piece]);
    }
    for (long plane = 0; plane < s.planes; plane++) {
        for (long row = 0; s.block == 1 && row < s.rows; row++)
            move_run(how, plane * s.plane_step + row * s.row_step, packed++, 1);
        for (long row = 0; s.block > 1 && row < s.rows; row++, packed += s.block)
            move_run(how, plane * s.plane_step + row * s.row_step, packed, s.block);
    }
}

static inline __attribute__((always_inline)) void
move_sides(const struct mix_shape *shape, struct by_hand how, bool adds, bool wide)
{
    if (how.to_is_spread && how.from_is_spread)
        move_all(*shape, (struct by_hand){how.to, how.from, true, true, adds, wide});
    else if (how.to_is_spread)
        move_all(*shape, (struct by_hand){how.to, how.from, true, false, adds, wide});
    else
        move_all(*shape, (struct by_hand){how.to, how.from, false, true, adds, wide});
}

void mix_shape_by_hand(const struct mix_shape *shape, char *to, bool to_is_spread, const char *from,
                       bool from_is_spread, bool adds)
{
    struct by_hand how = {
        .from = from, .to_is_spread = to_is_spread, .from_is_spread = from_is_spread};
    how.to = to;
    bool wide = shape->size == sizeof(uint64_t);
    if (adds && wide)
        move_sides(shape, how, true, true);
    else if (adds)
        move_sides(shape, how, true, false);
    else if (wide)
        move_sides(shape, how, false, true);
    else
        move_sides(shape, how, false, false);
}
