/* Copies between layouts move the described bytes and no others. */
#include "core/copy.h"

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

/* The target starts a little further into its page than the source, before it, in it or after it.
 */
static void large_copies_at_awkward_offsets(void)
{
    const size_t page = 4096, size = 48 * page, from = 16 * page + random_below(page);
    size_t to = from + random_below(32) * page - 16 * page + random_below(40);
    size_t bytes = random_between(RX_COPY_PIECE - 8, 12 * page);
    unsigned char *found = random_bytes(size), *wanted = duplicate(found, size);
    memmove(wanted + to, wanted + from, bytes);
    rx_copy_sized(found + to, found + from, bytes, random_below(2));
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
    REPEAT(flat_copies_may_overlap, 2000);
    REPEAT(long_copies_may_overlap, 40);
    REPEAT(large_copies_at_awkward_offsets, 500);
    return passed();
}
