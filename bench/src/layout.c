/* Which bytes of the window each shape covers. */
#include "bench.h"

#include <stdlib.h>

enum {
    WORD = sizeof(double),
    STRIDE = 4,
    SCATTER_ROOM = 8,
    /* A prime above any piece count, so that stepping by it visits no slot twice. */
    SCATTER_STEP = 1000000007,
    MIXED_UNIT = 64,
    MIXED_UNITS = 144,
};

static void add_piece(struct layout *layout, size_t offset, size_t length)
{
    int count = layout->piece_count++;
    layout->pieces[count] = (struct piece){offset, length};
    layout->bytes += length;
    if (offset + length > layout->span)
        layout->span = offset + length;
}

/* Blocks of 1 to `most` units with gaps of 1 to 3, in a sequence that has no short period. */
static void add_uneven_pieces(struct layout *layout, size_t bytes, size_t unit, size_t most)
{
    uint32_t random = 1;
    while (layout->bytes < bytes) {
        random = random * 1664525U + 1013904223U;
        size_t length = ((random >> 16) % most + 1) * unit;
        size_t gap = ((random >> 8) % 3 + 1) * unit;
        size_t left = bytes - layout->bytes;
        add_piece(layout, layout->span + gap, length < left ? length : left);
    }
}

static void add_patch(struct layout *layout, size_t words)
{
    size_t side = 1;
    while ((side + 1) * (side + 1) <= words)
        side++;
    for (size_t row = 1; row <= side; row++)
        add_piece(layout, (row * STRIDE * side + side) * WORD, side * WORD);
}

static void add_pieces(struct layout *layout, enum shape shape, size_t bytes)
{
    size_t words = bytes / WORD;
    switch (shape) {
    case SHAPE_CONTIGUOUS:
        add_piece(layout, 0, bytes);
        break;
    case SHAPE_SCATTERED:
        for (uint64_t i = 0; i < words; i++)
            add_piece(layout, i * SCATTER_STEP % (words * SCATTER_ROOM) * WORD, WORD);
        break;
    case SHAPE_MIXED:
        add_uneven_pieces(layout, bytes, MIXED_UNIT, MIXED_UNITS);
        break;
    case SHAPE_STRIDED:
        for (size_t i = 0; i < words; i++)
            add_piece(layout, i * STRIDE * WORD, WORD);
        break;
    case SHAPE_PATCH:
        add_patch(layout, words);
        break;
    case SHAPE_INDEXED:
        add_uneven_pieces(layout, bytes, WORD, 7);
        break;
    }
}

MPI_Datatype layout_patch_type(const struct layout *layout)
{
    int side = layout->piece_count;
    int sizes[2] = {side + 1, STRIDE * side};
    int patch[2] = {side, side};
    int corner[2] = {1, side};
    MPI_Datatype type;
    MPI_Type_create_subarray(2, sizes, patch, corner, MPI_ORDER_C, MPI_DOUBLE, &type);
    MPI_Type_commit(&type);
    return type;
}

static MPI_Datatype strided_type(const struct layout *layout)
{
    MPI_Datatype type;
    MPI_Type_vector(layout->piece_count, 1, STRIDE, MPI_DOUBLE, &type);
    MPI_Type_commit(&type);
    return type;
}

static MPI_Datatype indexed_type(const struct layout *layout)
{
    int *lengths = memory_allocate((size_t)layout->piece_count * sizeof(int));
    int *offsets = memory_allocate((size_t)layout->piece_count * sizeof(int));
    for (int i = 0; i < layout->piece_count; i++) {
        lengths[i] = (int)(layout->pieces[i].length / WORD);
        offsets[i] = (int)(layout->pieces[i].offset / WORD);
    }
    MPI_Datatype type;
    MPI_Type_indexed(layout->piece_count, lengths, offsets, MPI_DOUBLE, &type);
    MPI_Type_commit(&type);
    free(lengths);
    free(offsets);
    return type;
}

void layout_build(struct layout *layout, enum shape shape, size_t bytes)
{
    size_t most_pieces = shape == SHAPE_CONTIGUOUS ? 1 : bytes / WORD;
    *layout = (struct layout){.pieces = memory_allocate(most_pieces * sizeof(struct piece))};
    add_pieces(layout, shape, bytes);
    /* Whole cache lines, so that neighbouring slices share none. */
    layout->span = (layout->span + 63) / 64 * 64;

    bool words = bytes % WORD == 0;
    layout->basic = words ? MPI_DOUBLE : MPI_BYTE;
    layout->basic_count = (int)(words ? layout->bytes / WORD : layout->bytes);
    layout->type = shape == SHAPE_STRIDED   ? strided_type(layout)
                   : shape == SHAPE_PATCH   ? layout_patch_type(layout)
                   : shape == SHAPE_INDEXED ? indexed_type(layout)
                                            : layout->basic;
    layout->type_count = layout->type == layout->basic ? layout->basic_count : 1;
}

void layout_free(struct layout *layout)
{
    if (layout->type != layout->basic)
        MPI_Type_free(&layout->type);
    free(layout->pieces);
}
