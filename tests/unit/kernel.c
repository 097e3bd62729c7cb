/* Every reduction kernel, on each instruction set that this CPU has, against the reference. */
#include "core/data/kernel.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "check.h"
#include "reference.h"

/* `count` blocks at any alignment, in either direction, among random bytes. */
typedef struct {
    unsigned char *memory;
    size_t size;
    ptrdiff_t first, stride;
} side;

static side random_side(rx_type type, size_t block, size_t count)
{
    size_t step = block + random_below(9), margin = random_between(1, 64);
    side made = {.size = 2 * margin + count * step, .first = (ptrdiff_t)margin};
    made.memory = random_bytes(made.size);
    for (size_t i = 0; i < count; i++)
        random_elements(type, made.memory + margin + i * step, block);
    made.stride = (ptrdiff_t)step;
    if (one_in(3)) {
        made.first += (ptrdiff_t)(count - 1) * made.stride;
        made.stride = -made.stride;
    }
    return made;
}

static void check_kernel(rx_code code, rx_type type, size_t elements, ptrdiff_t count)
{
    size_t size = reference_size(type), block = elements * size;
    note("code %d, type %d, %td blocks of %zu elements", code, type, count, elements);
    side target = random_side(type, block, count), source = random_side(type, block, count);
    unsigned char *wanted = duplicate(target.memory, target.size);
    unsigned char *source_before = duplicate(source.memory, source.size);

    rx_kernels[type][code](target.memory + target.first, source.memory + source.first, block, count,
                           target.stride, source.stride);
    for (ptrdiff_t i = 0; i < count; i++) {
        ptrdiff_t to = target.first + i * target.stride, from = source.first + i * source.stride;
        for (size_t at = 0; at < block; at += size)
            reference_reduce(code, type, wanted + to + at, source_before + from + at);
        clear_padding(type, target.memory + to, block);
    }
    CHECK_BYTES(target.memory, wanted, target.size);
    CHECK_BYTES(source.memory, source_before, source.size);
    free(target.memory);
    free(source.memory);
    free(wanted);
    free(source_before);
}

static void exactly_the_standard_combinations_exist(void)
{
    for (rx_type type = RX_TYPE_NONE; type < RX_TYPE_COUNT; type++) {
        for (rx_code code = RX_NO_OP; code < RX_CODE_COUNT; code++) {
            note("code %d, type %d", code, type);
            CHECK_EQUAL(rx_code_accepts(code, type), reference_defines(code, type));
        }
        CHECK_EQUAL(rx_type_size[type], reference_size(type));
        CHECK_EQUAL(rx_type_is_pair(type), reference_cut(type) != 0);
        CHECK(rx_type_size[type] <= RX_LARGEST_ELEMENT);
    }
}

/* The lengths reach a vector loop's body and each of its tails, for bytes on the widest CPU. */
static void every_kernel_agrees_with_the_reference(void)
{
    static const size_t lengths[] = {1, 2, 3, 7, 8, 15, 16, 17, 31, 33, 63, 64, 65, 127, 257};
    for (rx_type type = RX_TYPE_NONE; type < RX_TYPE_COUNT; type++) {
        for (rx_code code = RX_SUM; code < RX_CODE_COUNT; code++) {
            if (!reference_defines(code, type))
                continue;
            for (size_t i = 0; i < RX_COUNT_OF(lengths); i++)
                check_kernel(code, type, lengths[i], (ptrdiff_t)random_between(1, 3));
            check_kernel(code, type, 1, 100);
        }
    }
}

/* Open MPI's own kernels give 255 here, in the vector lanes only. */
static void narrow_sums_wrap_in_every_lane(void)
{
    enum {
        COUNT = 333
    };
    uint8_t bytes[COUNT], byte_terms[COUNT];
    int16_t shorts[COUNT], short_terms[COUNT];
    for (int i = 0; i < COUNT; i++) {
        bytes[i] = 200;
        byte_terms[i] = 100;
        shorts[i] = short_terms[i] = 30000;
    }
    rx_kernels[RX_UINT8][RX_SUM](bytes, byte_terms, sizeof bytes, 1, 0, 0);
    rx_kernels[RX_INT16][RX_SUM](shorts, short_terms, sizeof shorts, 1, 0, 0);
    for (int i = 0; i < COUNT; i++)
        CHECK(bytes[i] == 44 && shorts[i] == -5536);
}

static void pairs_are_packed_and_a_tie_takes_the_lower_index(void)
{
    struct __attribute__((packed)) {
        double value;
        int32_t index;
    } target[] = {{1, 5}, {2, 5}, {3, 5}, {3, 5}}, source[] = {{2, 9}, {1, 0}, {3, 4}, {3, 6}},
      wanted[] = {{2, 9}, {2, 5}, {3, 4}, {3, 5}};
    rx_kernels[RX_DOUBLE_INT][RX_MAXLOC](target, source, sizeof target, 1, 0, 0);
    CHECK_BYTES(target, wanted, sizeof target);
}

int main(void)
{
    static const char *const names[] = {"portable", "AVX2", "AVX-512"};
    for (rx_isa isa = RX_ISA_PORTABLE; isa <= rx_kernels_best(); isa++) {
        CHECK(isa < RX_COUNT_OF(names));
        printf("%s kernels\n", names[isa]);
        fflush(stdout);
        memset(rx_kernels, 0, sizeof rx_kernels);
        rx_kernels_init(isa);
        RUN(exactly_the_standard_combinations_exist);
        REPEAT(every_kernel_agrees_with_the_reference, 3);
        RUN(narrow_sums_wrap_in_every_lane);
        RUN(pairs_are_packed_and_a_tie_takes_the_lower_index);
    }
    return passed();
}
