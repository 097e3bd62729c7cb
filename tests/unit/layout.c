/* Layouts and cursors, against the list of every byte's place. */
#include "core/data/layout.h"

#include <stdlib.h>

#include "check.h"
#include "shape.h"

static shape *random_shape(void)
{
    grain element = {random_between(2, 12), one_in(4)};
    return shape_spread(element.size * random_between(1, 200), element);
}

/* Checks that a vector is the bytes from number `done` on, and returns how many it has. */
static size_t check_vector(const shape *model, size_t done, rx_vector vector)
{
    uint64_t low = UINT64_MAX, high = 0;
    CHECK(vector.block > 0 && vector.count > 0);
    for (size_t i = 0; i < vector.block * vector.count; i++) {
        uint64_t address =
            vector.start + i / vector.block * (uint64_t)vector.stride + i % vector.block;
        CHECK_EQUAL(address - rx_address(model->memory), shape_place(model, done + i));
        low = rx_min(low, address);
        high = rx_max(high, address + 1);
    }
    CHECK_EQUAL(rx_vector_low(vector), low);
    CHECK_EQUAL(rx_vector_high(vector), high);
    return vector.block * vector.count;
}

static void walk_to_the_end(const shape *model, size_t done, rx_cursor *cursor)
{
    while (done < model->bytes) {
        uint64_t left = model->bytes - done, limit = one_in(2) ? left : random_between(1, left);
        size_t taken = check_vector(model, done, rx_cursor_take(cursor, limit));
        CHECK(taken <= limit);
        done += taken;
    }
}

static void a_cursor_visits_every_byte_in_order(void)
{
    shape *model = one_in(10) ? shape_flat(random_between(1, 99)) : random_shape();
    rx_cursor cursor;
    rx_cursor_open(&cursor, model->span);
    walk_to_the_end(model, 0, &cursor);
    shape_free(model);
}

static void a_cursor_advances_by_part_of_what_it_showed(void)
{
    shape *model = random_shape();
    rx_cursor cursor;
    rx_cursor_open(&cursor, model->span);
    for (size_t done = 0, step; done < model->bytes; done += step) {
        rx_vector vector = rx_cursor_peek(&cursor, model->bytes - done);
        step = random_between(1, check_vector(model, done, vector));
        rx_cursor_advance(&cursor, step);
    }
    shape_free(model);
}

static void a_copied_cursor_goes_on_by_itself(void)
{
    shape *model = random_shape();
    size_t skipped = random_below(model->bytes);
    rx_cursor cursor, *copy = random_bytes(sizeof *copy);
    rx_cursor_open(&cursor, model->span);
    rx_cursor_skip(&cursor, skipped);
    rx_cursor_copy(copy, &cursor);
    walk_to_the_end(model, skipped, &cursor);
    walk_to_the_end(model, skipped, copy);
    free(copy);
    shape_free(model);
}

static void matched_vectors_have_one_form_and_the_same_bytes(void)
{
    shape *first = random_shape(), *second = random_shape();
    rx_cursor cursors[2];
    rx_cursor_open(&cursors[0], first->span);
    rx_cursor_open(&cursors[1], second->span);
    for (size_t done = 0, bytes = rx_min(first->bytes, second->bytes), step; done < bytes;
         done += step) {
        rx_vector a = rx_cursor_peek(&cursors[0], bytes - done);
        rx_vector b = rx_cursor_peek(&cursors[1], bytes - done);
        rx_vector_match(&a, &b);
        CHECK(a.block == b.block && a.count == b.count);
        check_vector(first, done, a);
        step = check_vector(second, done, b);
        rx_cursor_advance(&cursors[0], step);
        rx_cursor_advance(&cursors[1], step);
    }
    shape_free(first);
    shape_free(second);
}

static void bounds_are_tight(void)
{
    shape *model = random_shape();
    uint64_t least = UINT64_MAX, most = 0, zero = model->span.address - rx_address(model->memory);
    for (size_t i = 0; i < model->length; i++) {
        least = rx_min(least, model->places[i]);
        most = rx_max(most, model->places[i]);
    }
    int64_t low, high;
    CHECK(rx_layout_bounds(&model->layout, &low, &high));
    CHECK_EQUAL(low, least - zero);
    CHECK_EQUAL(high, most + 1 - zero);
    shape_free(model);
}

static void loop_over(rx_layout *layout, uint64_t count, int64_t stride, rx_vector body)
{
    CHECK_EQUAL(rx_layout_init(layout, 2), RX_OK);
    size_t loop = rx_layout_open_loop(layout, count, stride);
    rx_layout_add(layout, body);
    rx_layout_close_loop(layout, loop);
}

static void bounds_beyond_64_bits_are_refused(void)
{
    const int64_t half = INT64_C(1) << 62;
    int64_t low, high;
    rx_layout layout;
    loop_over(&layout, 5, half, (rx_vector){0, 0, 8, 1});
    CHECK(!rx_layout_bounds(&layout, &low, &high));
    loop_over(&layout, 2, half, (rx_vector){0, half - 1, 8, 2});
    CHECK(!rx_layout_bounds(&layout, &low, &high));
    loop_over(&layout, 2, -half, (rx_vector){(uint64_t)-2, 1 - half, 8, 2});
    CHECK(!rx_layout_bounds(&layout, &low, &high));
    loop_over(&layout, 2, half, (rx_vector){0, half - 9, 8, 2});
    CHECK(rx_layout_bounds(&layout, &low, &high) && low == 0 && high == INT64_MAX);
}

static void regular_loops_fold_and_empty_ones_vanish(void)
{
    rx_layout layout;
    loop_over(&layout, 1000, 8, (rx_vector){4, 0, 8, 1});
    CHECK(layout.length == 1 && layout.nodes[0].vector.count == 1);
    CHECK_EQUAL(layout.nodes[0].vector.block, 8000);
    loop_over(&layout, 1000, 48, (rx_vector){0, 16, 8, 3});
    CHECK(layout.length == 1 && layout.nodes[0].vector.count == 3000);
    loop_over(&layout, 1000, 49, (rx_vector){0, 16, 8, 3});
    CHECK_EQUAL(layout.length, 2);
    loop_over(&layout, 1000, 8, (rx_vector){0, 8, 0, 3});
    CHECK_EQUAL(layout.length, 0);
    loop_over(&layout, 1000, 8, (rx_vector){0, 8, 4, 0});
    CHECK_EQUAL(layout.length, 0);
}

/* Loop number i has two turns 3^i apart, so byte n lies at n's bits read as ternary digits. */
static void forty_nested_loops_are_walked(void)
{
    enum {
        DEPTH = 40,
        BYTES = 5000
    };
    int64_t strides[DEPTH] = {1};
    size_t loops[DEPTH];
    rx_layout layout;
    for (int i = 1; i < DEPTH; i++)
        strides[i] = 3 * strides[i - 1];
    CHECK_EQUAL(rx_layout_init(&layout, DEPTH + 1), RX_OK);
    for (int i = DEPTH - 1; i >= 0; i--)
        loops[i] = rx_layout_open_loop(&layout, 2, strides[i]);
    rx_layout_add(&layout, (rx_vector){0, 0, 1, 1});
    for (int i = 0; i < DEPTH; i++)
        rx_layout_close_loop(&layout, loops[i]);

    rx_cursor cursor;
    rx_cursor_open(&cursor, (rx_span){0, &layout, 0});
    for (uint64_t n = 0; n < BYTES; n++) {
        uint64_t place = 0;
        for (int i = 0; i < DEPTH; i++)
            place += (n >> i & 1) * (uint64_t)strides[i];
        CHECK_EQUAL(rx_cursor_take(&cursor, 1).start, place);
    }
    int64_t low, high;
    CHECK(rx_layout_bounds(&layout, &low, &high));
    CHECK(low == 0 && high == strides[DEPTH - 1] + strides[DEPTH - 1] / 2 + 1);
    rx_layout_release(&layout);
}

int main(void)
{
    REPEAT(a_cursor_visits_every_byte_in_order, 2000);
    REPEAT(a_cursor_advances_by_part_of_what_it_showed, 1000);
    REPEAT(a_copied_cursor_goes_on_by_itself, 1000);
    REPEAT(matched_vectors_have_one_form_and_the_same_bytes, 1000);
    REPEAT(bounds_are_tight, 1000);
    RUN(bounds_beyond_64_bits_are_refused);
    RUN(regular_loops_fold_and_empty_ones_vanish);
    RUN(forty_nested_loops_are_walked);
    return passed();
}
