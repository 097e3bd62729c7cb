/* A random layout over memory of its own, beside a naive model: the place of each of its bytes. */
#ifndef UNIT_SHAPE_H
#define UNIT_SHAPE_H

#include "core/data/layout.h"

typedef struct {
    rx_layout layout;
    rx_compiled *compiled; /* a copy of it that the span has instead, or NULL */
    rx_span span;
    unsigned char *memory; /* random at first, with unused bytes around and among the layout's */
    size_t size;
    size_t *places; /* indices into `memory` of all that the layout describes, none twice */
    size_t length;
    size_t bytes; /* how many the span is for, from `places[span.skip]` on */
} shape;

/* Whole elements stay contiguous, but for a gap that may follow the first `cut` bytes of each. */
typedef struct {
    size_t size, cut;
} grain;

shape *shape_flat(size_t bytes);
shape *shape_spread(size_t bytes, grain element);
/* Either of the two. */
shape *shape_any(size_t bytes, grain element);
void shape_free(shape *self);

/* The index into `memory` of the span's byte number `index`. */
size_t shape_place(const shape *self, size_t index);
/* These two act on `image`, which is the shape's memory or a copy. The result is to be freed. */
unsigned char *shape_gather(const shape *self, const unsigned char *image);
void shape_scatter(const shape *self, unsigned char *image, const unsigned char *packed);

#endif
