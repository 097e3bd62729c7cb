#include "shape.h"

#include <stdlib.h>

#include "check.h"
#include "core/data/compiled.h"

enum {
    MOST_DEPTH = 4,
    MOST_NODES = 512,
    MARGIN = 16,
    PAIR_GAP = 2
};

/* Room is counted in slots, each for one element. Every part stays in the slots that it is given,
 * so that no two overlap. */
typedef struct {
    shape *made;
    grain element;
    int64_t slot_size;
    int64_t origin; /* the slot of displacement 0 */
    int64_t *displacements;
    size_t length;
} builder;

static void add_vector(builder *self, int64_t start, int64_t stride, size_t block, size_t count)
{
    rx_layout_add(&self->made->layout, (rx_vector){(uint64_t)start, stride, block, count});
    for (size_t i = 0; i < count * block; i++) {
        int64_t displacement = start + (int64_t)(i / block) * stride + (int64_t)(i % block);
        self->displacements[self->length++] = displacement;
    }
}

/* Repeats in the model all that came after its first `before` bytes. */
static void repeat_body(builder *self, size_t before, size_t count, int64_t stride)
{
    size_t body = self->length - before;
    for (size_t i = 0; i < (count - 1) * body; i++, self->length++)
        self->displacements[self->length] = self->displacements[self->length - body] + stride;
}

/* Open MPI describes padded pairs as a loop, or with each index joined to the next value. */
static void add_cut_elements(builder *self, int64_t start, size_t count)
{
    size_t cut = self->element.cut, rest = self->element.size - cut, before = self->length;
    int64_t second = start + (int64_t)cut + PAIR_GAP;
    if (count == 1 || one_in(2)) {
        add_vector(self, start, 0, cut, 1);
        add_vector(self, second, self->slot_size, rest + cut, count - 1);
        add_vector(self, second + (int64_t)(count - 1) * self->slot_size, 0, rest, 1);
        return;
    }
    size_t loop = rx_layout_open_loop(&self->made->layout, count, self->slot_size);
    add_vector(self, start, 0, cut, 1);
    add_vector(self, second, 0, rest, 1);
    rx_layout_close_loop(&self->made->layout, loop);
    repeat_body(self, before, count, self->slot_size);
}

static void add_leaf(builder *self, int64_t first, int64_t slots)
{
    int64_t count = (int64_t)random_between(1, one_in(2) ? rx_min(slots, 4) : (uint64_t)slots);
    int64_t start = (first - self->origin) * self->slot_size;
    if (self->element.cut) {
        add_cut_elements(self, start, count);
        return;
    }
    int64_t stride = slots / count * self->slot_size;
    size_t block = random_between(1, slots / count) * self->element.size;
    if (one_in(4))
        add_vector(self, start + (count - 1) * stride, -stride, block, count);
    else
        add_vector(self, start, stride, block, count);
}

static void add_part(builder *self, int64_t first, int64_t slots, int depth);

static void add_loop(builder *self, int64_t first, int64_t each, int64_t count, int depth)
{
    bool backward = one_in(4);
    int64_t stride = (backward ? -each : each) * self->slot_size;
    size_t before = self->length, loop = rx_layout_open_loop(&self->made->layout, count, stride);
    add_part(self, first + (backward ? (count - 1) * each : 0), each, depth + 1);
    rx_layout_close_loop(&self->made->layout, loop);
    repeat_body(self, before, count, stride);
}

/* Many short pieces with no loop, as an indexed type has. */
static void add_list(builder *self, int64_t first, int64_t slots)
{
    for (int64_t end = first + slots, each; first < end; first += each) {
        each = (int64_t)rx_min(random_between(1, 5), (uint64_t)(end - first));
        add_leaf(self, first, each);
    }
}

static void add_part(builder *self, int64_t first, int64_t slots, int depth)
{
    if (depth <= 1 && !self->element.cut && one_in(3)) {
        add_list(self, first, slots);
        return;
    }
    int64_t count = (int64_t)random_between(2, 3), each = slots / count;
    if (depth == MOST_DEPTH || each == 0 || one_in(3)) {
        add_leaf(self, first, slots);
    } else if (one_in(2)) {
        add_loop(self, first, each, count, depth);
    } else {
        int64_t turn = (int64_t)random_below(count);
        for (int64_t i = 0; i < count; i++)
            add_part(self, first + (i + turn) % count * each, each, depth + 1);
    }
}

/* Draws `count` copies of one part. Gives NULL if they hold too few bytes. */
static shape *try_spread(size_t bytes, grain element, int64_t each, int64_t count)
{
    shape *made = zeroed(sizeof *made);
    int64_t slots = each * count;
    builder self = {.made = made, .element = element};
    self.slot_size = (int64_t)element.size + (element.cut ? PAIR_GAP : 0);
    self.origin = (int64_t)random_below(slots);
    self.displacements = zeroed(slots * element.size * sizeof(int64_t));
    CHECK_EQUAL(rx_layout_init(&made->layout, MOST_NODES), RX_OK);
    if (count > 1)
        add_loop(&self, 0, each, count, 0);
    else
        add_part(&self, 0, each, 0);

    size_t margin = random_between(1, MARGIN), zero = margin + self.origin * self.slot_size;
    made->size = slots * self.slot_size + 2 * margin;
    made->memory = random_bytes(made->size);
    made->length = self.length;
    made->bytes = bytes;
    made->places = zeroed(self.length * sizeof *made->places);
    for (size_t i = 0; i < self.length; i++)
        made->places[i] = zero + (size_t)self.displacements[i];
    free(self.displacements);
    if (made->length < bytes) {
        shape_free(made);
        return NULL;
    }
    size_t skip = one_in(2) ? 0 : random_between(0, (made->length - bytes) / element.size);
    made->span = (rx_span){rx_address(made->memory + zero), &made->layout, skip * element.size};
    return made;
}

static shape *compile_sometimes(shape *self)
{
    if (one_in(2))
        return self;
    rx_layout copy;
    CHECK_EQUAL(rx_layout_init(&copy, self->layout.length), RX_OK);
    for (; copy.length < self->layout.length; copy.length++)
        copy.nodes[copy.length] = self->layout.nodes[copy.length];
    self->compiled = rx_compile(&copy);
    CHECK(self->compiled && self->compiled->bytes == self->length);
    self->span.layout = &self->compiled->layout;
    return self;
}

shape *shape_spread(size_t bytes, grain element)
{
    /* Counts with many factors let loops fold into vectors. */
    static const int64_t part_slots[] = {2, 6, 12, 36, 72, 216};
    int64_t each = part_slots[random_below(RX_COUNT_OF(part_slots))];
    for (int64_t count = (int64_t)(2 * bytes / element.size) / each + 1;; count += count / 2 + 1) {
        shape *made = try_spread(bytes, element, each, count);
        if (made)
            return compile_sometimes(made);
    }
}

shape *shape_flat(size_t bytes)
{
    shape *made = zeroed(sizeof *made);
    size_t margin = random_between(1, MARGIN);
    CHECK_EQUAL(rx_layout_init(&made->layout, 0), RX_OK);
    made->size = bytes + 2 * margin;
    made->memory = random_bytes(made->size);
    made->length = made->bytes = bytes;
    made->places = zeroed(bytes * sizeof *made->places);
    for (size_t i = 0; i < bytes; i++)
        made->places[i] = margin + i;
    made->span.address = rx_address(made->memory + margin);
    return made;
}

shape *shape_any(size_t bytes, grain element)
{
    return one_in(2) ? shape_flat(bytes) : shape_spread(bytes, element);
}

void shape_free(shape *self)
{
    rx_layout_release(&self->layout);
    rx_compiled_drop(self->compiled);
    free(self->memory);
    free(self->places);
    free(self);
}

size_t shape_place(const shape *self, size_t index)
{
    return self->places[self->span.skip + index];
}

unsigned char *shape_gather(const shape *self, const unsigned char *image)
{
    unsigned char *packed = zeroed(self->bytes);
    for (size_t i = 0; i < self->bytes; i++)
        packed[i] = image[shape_place(self, i)];
    return packed;
}

void shape_scatter(const shape *self, unsigned char *image, const unsigned char *packed)
{
    for (size_t i = 0; i < self->bytes; i++)
        image[shape_place(self, i)] = packed[i];
}
