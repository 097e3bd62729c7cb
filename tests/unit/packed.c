/* A packed table gives back its rows, stores only what varies, and finds a row by its start. */
#include "core/tables/packed.h"

#include <stdlib.h>

#include "check.h"

enum {
    ROWS = 50,
    BYTES = 12,
    KEY_BYTES = 4
};

static void rows_come_back_and_are_found(void)
{
    unsigned char rows[ROWS][BYTES], varies[BYTES], row[BYTES];
    unsigned char *sample = random_bytes(BYTES);
    uint32_t width = 0;
    bool all = one_in(5);
    for (int i = 0; i < BYTES; i++) {
        varies[i] = all || i == 2 || one_in(2);
        width += varies[i];
    }
    rx_packed *table = rx_packed_new(ROWS, sample, all ? NULL : varies, BYTES);
    CHECK_EQUAL(table->width, width);
    for (int index = 0; index < ROWS; index++) {
        for (int i = 0; i < BYTES; i++)
            rows[index][i] = varies[i] ? (unsigned char)random_bits() : sample[i];
        rows[index][2] = (unsigned char)(2 * index);
        rx_packed_set(table, (uint64_t)index, rows[index]);
    }
    rx_packed_get(table, ROWS - 1, row, BYTES);
    CHECK_BYTES(row, rows[ROWS - 1], BYTES);
    table->count = ROWS - 1;
    rx_packed_sort(table);
    CHECK(rx_packed_find(table, rows[ROWS - 1], KEY_BYTES) < 0);
    for (int index = 0; index < ROWS - 1; index++) {
        int64_t found = rx_packed_find(table, rows[index], KEY_BYTES);
        CHECK(found >= 0);
        rx_packed_get(table, (uint64_t)found, row, BYTES);
        CHECK_BYTES(row, rows[index], BYTES);
        row[random_below(KEY_BYTES)] ^= 1;
        CHECK(rx_packed_find(table, row, KEY_BYTES) < 0);
    }
    free(table);
    free(sample);
}

int main(void)
{
    REPEAT(rows_come_back_and_are_found, 200);
    return passed();
}
