#include "core/tables/packed.h"

#include <stdlib.h>
#include <string.h>

static const unsigned char *varies_of(const rx_packed *self)
{
    return self->bytes + self->row_bytes;
}

rx_packed *rx_packed_new(uint64_t count, const void *sample, const unsigned char *varies,
                         uint32_t row_bytes)
{
    uint32_t width = varies ? 0 : row_bytes;
    for (uint32_t i = 0; varies && i < row_bytes; i++)
        width += varies[i] != 0;
    rx_packed *self = malloc(sizeof *self + 2 * (size_t)row_bytes + count * width);
    if (!self)
        return NULL;
    *self = (rx_packed){count, row_bytes, width};
    memcpy(self->bytes, sample, row_bytes);
    if (varies)
        memcpy(self->bytes + row_bytes, varies, row_bytes);
    else
        memset(self->bytes + row_bytes, true, row_bytes);
    return self;
}

void rx_packed_set(rx_packed *self, uint64_t index, const void *row)
{
    unsigned char *stored = rx_packed_row(self, index);
    if (self->width == self->row_bytes) {
        memcpy(stored, row, self->width);
        return;
    }
    for (uint32_t i = 0; i < self->row_bytes; i++) {
        if (varies_of(self)[i])
            *stored++ = ((const unsigned char *)row)[i];
    }
}

void rx_packed_get(const rx_packed *self, uint64_t index, void *row, size_t bytes)
{
    const unsigned char *stored = rx_packed_row(self, index);
    if (self->width == self->row_bytes) {
        memcpy(row, stored, bytes);
        return;
    }
    for (size_t i = 0; i < bytes; i++)
        ((unsigned char *)row)[i] = varies_of(self)[i] ? *stored++ : self->bytes[i];
}

static int compare_rows(const void *first, const void *second, void *self)
{
    return memcmp(first, second, ((const rx_packed *)self)->width);
}

void rx_packed_sort(rx_packed *self)
{
    if (self->width)
        qsort_r(rx_packed_row(self, 0), self->count, self->width, compare_rows, self);
}

static int compare_with_key(const rx_packed *self, uint64_t index, const unsigned char *key,
                            size_t bytes)
{
    const unsigned char *stored = rx_packed_row(self, index);
    int order = 0;
    for (size_t i = 0; !order && i < bytes; i++)
        order = (varies_of(self)[i] ? *stored++ : self->bytes[i]) - key[i];
    return order;
}

int64_t rx_packed_find(const rx_packed *self, const void *key, size_t bytes)
{
    for (uint64_t low = 0, high = self->count; low < high;) {
        uint64_t middle = low + (high - low) / 2;
        int order = compare_with_key(self, middle, key, bytes);
        if (!order)
            return (int64_t)middle;
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return -1;
}
