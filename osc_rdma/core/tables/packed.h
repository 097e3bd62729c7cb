/* A table that stores once each byte which all its rows have alike. It is one block with no
 * pointers, so processes can share it. */
#ifndef RX_CORE_TABLES_PACKED_H
#define RX_CORE_TABLES_PACKED_H

#include "core/base.h"

typedef struct {
    uint64_t count;
    uint32_t row_bytes;
    uint32_t width;        /* of a row as it is stored */
    unsigned char bytes[]; /* a sample row; then, for each byte, whether it varies; then the rows */
} rx_packed;

/* `varies` is not zero for the bytes in which rows may differ from the sample. NULL stands for all.
 * Gives NULL with no memory. free() releases it. */
rx_packed *rx_packed_new(uint64_t count, const void *sample, const unsigned char *varies,
                         uint32_t row_bytes);

void rx_packed_set(rx_packed *self, uint64_t index, const void *row);

/* Copies the first `bytes` of a row. */
void rx_packed_get(const rx_packed *self, uint64_t index, void *row, size_t bytes);

/* A row as it is stored: its varying bytes, in their order. */
RX_INLINE unsigned char *rx_packed_row(const rx_packed *self, uint64_t index)
{
    return (unsigned char *)self->bytes + 2 * (size_t)self->row_bytes + index * self->width;
}

RX_INLINE size_t rx_packed_size(const rx_packed *self)
{
    return (size_t)(rx_packed_row(self, self->count) - (const unsigned char *)self);
}

/* Sorts the rows in the order of memcmp. */
void rx_packed_sort(rx_packed *self);

/* In a sorted table: the index of a row that starts with `key`, or -1. */
int64_t rx_packed_find(const rx_packed *self, const void *key, size_t bytes);

#endif
