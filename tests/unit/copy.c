/* Copies between layouts move the described bytes and no others. */
#include "core/data/combine.h"

#include <stdlib.h>

#include "check.h"
#include "shape.h"

/* The sizes that have their own loop, and some that do not. */
static grain random_grain(void)
{
    static const size_t sizes[] = {1, 2, 3, 4, 8, 12, 16, 32, 64, 65};
    return (grain){sizes[random_below(RX_COUNT_OF(sizes))], 0};
}

static size_t next_part(size_t left)
{
    return one_in(3) ? left : random_between(1, left);
}

static void copying_in_chunks_between_any_shapes(void)
{
    grain from_grain = random_grain(), to_grain = one_in(2) ? from_grain : random_grain();
    size_t bytes = random_between(1, 2000);
    shape *from = shape_any(bytes, from_grain), *to = shape_any(bytes, to_grain);
    unsigned char *packed = shape_gather(from, from->memory);
    unsigned char *wanted = duplicate(to->memory, to->size);
    shape_scatter(to, wanted, packed);

    rx_cursor reader, writer;
    rx_cursor_open(&reader, from->span);
    rx_cursor_open(&writer, to->span);
    for (size_t left = bytes, part; left; left -= part) {
        part = next_part(left);
        rx_copy(&writer, &reader, part);
    }
    CHECK_BYTES(to->memory, wanted, to->size);
    free(packed);
    free(wanted);
    shape_free(from);
    shape_free(to);
}

static void packing_and_unpacking_in_chunks(void)
{
    size_t bytes = random_between(1, 2000);
    shape *side = shape_any(bytes, random_grain());
    unsigned char *old = shape_gather(side, side->memory), *packed = zeroed(bytes);
    unsigned char *fresh = random_bytes(bytes), *wanted = duplicate(side->memory, side->size);
    shape_scatter(side, wanted, fresh);

    rx_cursor reader, writer;
    rx_cursor_open(&reader, side->span);
    rx_cursor_open(&writer, side->span);
    for (size_t done = 0, part; done < bytes; done += part) {
        part = next_part(bytes - done);
        rx_pack(packed + done, &reader, part);
        rx_unpack(&writer, fresh + done, part);
    }
    CHECK_BYTES(packed, old, bytes);
    CHECK_BYTES(side->memory, wanted, side->size);
    free(old);
    free(packed);
    free(fresh);
    free(wanted);
    shape_free(side);
}

enum {
    MOST_FIELDS = 4,
    FIELD_ROOM = 400
};

/* An array of structs, long enough for a sweep to take it in several parts. Fills in `places`, and
 * returns how many there are. */
static size_t make_array(rx_layout *layout, size_t count, size_t extent, size_t *places)
{
    rx_vector fields[MOST_FIELDS];
    size_t length = 0, field_count = random_between(1, MOST_FIELDS);
    CHECK_EQUAL(rx_layout_init(layout, 1 + MOST_FIELDS), RX_OK);
    size_t loop = rx_layout_open_loop(layout, count, (int64_t)extent);
    for (size_t i = 0; i < field_count; i++) {
        size_t block = random_between(1, 70);
        fields[i] = (rx_vector){i * FIELD_ROOM, (int64_t)block + 1, block, random_between(1, 5)};
        rx_layout_add(layout, fields[i]);
    }
    rx_layout_close_loop(layout, loop);
    for (size_t element = 0; element < count; element++) {
        for (const rx_vector *field = fields; field < fields + field_count; field++) {
            for (size_t byte = 0; byte < field->block * field->count; byte++)
                places[length++] = element * extent + field->start + byte + byte / field->block;
        }
    }
    return length;
}

/* Each way of visiting it adds every byte once: packed, from its like, and from another layout. */
static void long_arrays_of_structs(void)
{
    size_t count = random_between(2, 400), extent = (size_t)MOST_FIELDS * FIELD_ROOM;
    size_t size = count * extent, *places = zeroed(size * sizeof *places);
    rx_layout layout;
    size_t bytes = make_array(&layout, count, extent, places);
    unsigned char *from = random_bytes(size), *to = random_bytes(size), *packed = zeroed(bytes);
    unsigned char *wanted = duplicate(to, size);
    rx_kernel *add = one_in(2) ? rx_kernels[RX_UINT8][RX_SUM] : NULL;
    for (size_t i = 0; i < bytes; i++)
        wanted[places[i]] = (unsigned char)(from[places[i]] + (add ? to[places[i]] : 0));

    rx_cursor reader, writer, flat;
    rx_cursor_open(&reader, (rx_span){rx_address(from), &layout, 0});
    rx_cursor_open(&writer, (rx_span){rx_address(to), &layout, 0});
    rx_cursor_flat(&flat, rx_address(packed));
    uint64_t way = random_below(3);
    for (size_t done = 0, part; done < bytes; done += part) {
        part = next_part(bytes - done);
        if (way == 0)
            rx_pack(packed + done, &reader, part);
        if (way < 2)
            rx_combine(add, &writer, way == 0 ? &flat : &reader, part);
        else
            rx_combine_spans(add, &(rx_span){rx_address(to), &layout, done},
                             &(rx_span){rx_address(from), &layout, done}, part);
    }
    for (size_t i = 0; way == 0 && i < bytes; i++)
        CHECK_EQUAL(packed[i], from[places[i]]);
    CHECK_BYTES(to, wanted, size);
    rx_layout_release(&layout);
    free(places);
    free(from);
    free(to);
    free(packed);
    free(wanted);
}

/* The target starts a little further into its page than the source, before it, in it or after it.
 */
static void large_copies_at_awkward_offsets(void)
{
    const size_t page = 4096, size = 48 * page, from = 16 * page + random_below(page);
    size_t to = from + random_below(32) * page - 16 * page + random_below(40);
    size_t bytes = random_between(RX_COPY_PIECE - 8, 12 * page);
    unsigned char *found = random_bytes(size), *wanted = duplicate(found, size);
    memmove(wanted + to, wanted + from, bytes);
    rx_copy_flat(found + to, found + from, bytes);
    CHECK_BYTES(found, wanted, size);
    free(found);
    free(wanted);
}

static void long_copies_may_overlap(void)
{
    const size_t longest = 700000, from = random_below(longest), to = random_below(longest);
    size_t bytes = random_between(longest / 4, longest);
    unsigned char *found = random_bytes(2 * longest), *wanted = duplicate(found, 2 * longest);
    memmove(wanted + to, wanted + from, bytes);
    rx_copy_flat(found + to, found + from, bytes);
    CHECK_BYTES(found, wanted, 2 * longest);
    free(found);
    free(wanted);
}

static void flat_copies_may_overlap(void)
{
    enum {
        SIZE = 48
    };
    size_t bytes = random_below(17), from = random_below(17), to = random_below(17);
    unsigned char *memory = random_bytes(SIZE), *wanted = duplicate(memory, SIZE);
    memcpy(wanted + to, memory + from, bytes);
    rx_copy_flat(memory + to, memory + from, bytes);
    CHECK_BYTES(memory, wanted, SIZE);
    free(memory);
    free(wanted);
}

int main(void)
{
    REPEAT(copying_in_chunks_between_any_shapes, 2000);
    REPEAT(packing_and_unpacking_in_chunks, 2000);
    rx_kernels_init(rx_kernels_best());
    REPEAT(long_arrays_of_structs, 200);
    REPEAT(flat_copies_may_overlap, 2000);
    REPEAT(long_copies_may_overlap, 40);
    REPEAT(large_copies_at_awkward_offsets, 500);
    return passed();
}
