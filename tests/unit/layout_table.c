/* A target keeps only lists that are whole and sound, within its bound, and checks each use. */
#include "core/wire/layout_table.h"

#include <stdlib.h>

#include "check.h"
#include "core/wire/serve.h"

static const rx_wire_vector three[] = {{0, 0, 8, 1}, {16, 16, 8, 2}, {64, 0, 8, 1}};

static rx_layout_table *table;

static bool take(uint64_t serial, uint32_t first, uint32_t count)
{
    return rx_layout_table_take(&table, (rx_layout_part){serial, 2, first, count, 3},
                                three + first);
}

static void start_afresh(void)
{
    rx_layout_table_delete(table);
    table = NULL;
}

static void parts_must_follow_each_other(void)
{
    CHECK(!take(1, 0, 1) && !take(1, 1, 1) && take(1, 2, 1));
    CHECK(table->lists[2]->bytes == 32 && table->lists[2]->high == 72);
    /* The origin has served the missing ones itself. */
    CHECK(!take(2, 0, 1) && !table->lists[2] && !take(2, 2, 1) && !take(2, 1, 2));
    CHECK(!take(3, 0, 1) && !take(4, 1, 2) && !table->lists[2]);
    start_afresh();
}

static void unsound_lists_are_not_kept(void)
{
    static const rx_wire_vector cases[][2] = {
        {{0, 0, 8, 1}, {16, 0, 0, 1}},
        {{0, 0, 8, 0}, {16, 0, 8, 1}},
        {{0, INT64_MAX, 8, 3}, {16, 0, 8, 1}},
        {{INT64_MAX, 0, 8, 1}, {16, 0, 8, 1}},
        {{0, 0, 0, UINT32_MAX}, {0, 0, UINT32_MAX, UINT32_MAX}},
    };
    for (size_t i = 0; i < RX_COUNT_OF(cases); i++) {
        note("case %zu", i);
        CHECK(!rx_layout_table_take(&table, (rx_layout_part){i, 0, 0, 2, 2}, cases[i]));
    }
    CHECK(!rx_layout_table_take(&table, (rx_layout_part){9, RX_TABLE_LAYOUTS, 0, 3, 3}, three));
    CHECK(!rx_layout_table_take(&table, (rx_layout_part){9, 0, 0, 3, 2}, three));
    start_afresh();
}

static unsigned count_kept(const rx_wire_vector *vectors)
{
    unsigned kept = 0;
    for (uint32_t number = 0; number < RX_TABLE_LAYOUTS; number++) {
        rx_layout_part whole = {1, number, 0, RX_MOST_SENT_NODES, RX_MOST_SENT_NODES};
        kept += rx_layout_table_take(&table, whole, vectors);
    }
    return kept;
}

static void memory_is_bounded_and_given_back(void)
{
    rx_wire_vector *vectors = zeroed(RX_MOST_SENT_NODES * sizeof *vectors);
    for (uint32_t i = 0; i < RX_MOST_SENT_NODES; i++)
        vectors[i] = (rx_wire_vector){16 * (uint64_t)i, 0, 8, 1};
    unsigned kept = count_kept(vectors);
    CHECK(kept > 1 && (size_t)kept * RX_MOST_SENT_NODES * sizeof(rx_node) <= RX_TABLE_BYTES);
    start_afresh();
    CHECK_EQUAL(count_kept(vectors), kept);
    start_afresh();
    free(vectors);
}

static rx_status add_through(rx_numbered list, uint32_t bytes, int64_t offset, uint64_t *window)
{
    uint64_t records[16], ones[] = {1, 1, 1, 1, 1};
    rx_batch batch = {.records = (unsigned char *)records, .capacity = sizeof records};
    rx_record record = {RX_SUM, RX_INT64, false, RX_RECORD_NUMBERED, bytes, (uint64_t)offset};
    unsigned char *room = rx_batch_add(&batch, record, sizeof list + bytes, 0);
    memcpy(room, &list, sizeof list);
    memcpy(room + sizeof list, ones, bytes);
    rx_batch_reader reader = {batch.records, batch.records + batch.used, NULL, NULL, &table};
    const rx_exposed memory = {.base = rx_address(window), .size = 10 * sizeof *window};
    return rx_serve(&reader, &memory, NULL, NULL);
}

static void each_use_is_checked(void)
{
    uint64_t window[10] = {0};
    CHECK_EQUAL(add_through((rx_numbered){2, 0}, 32, 0, window), RX_ERR_MALFORMED);
    CHECK(take(1, 0, 3));
    CHECK_EQUAL(add_through((rx_numbered){1, 0}, 32, 0, window), RX_ERR_MALFORMED);
    CHECK_EQUAL(add_through((rx_numbered){RX_TABLE_LAYOUTS, 0}, 32, 0, window), RX_ERR_MALFORMED);
    CHECK_EQUAL(add_through((rx_numbered){2, 0}, 40, 0, window), RX_ERR_MALFORMED);
    CHECK_EQUAL(add_through((rx_numbered){2, 8}, 32, 0, window), RX_ERR_MALFORMED);
    CHECK_EQUAL(add_through((rx_numbered){2, 4}, 8, 0, window), RX_ERR_MALFORMED);
    CHECK_EQUAL(add_through((rx_numbered){2, 0}, 32, -8, window), RX_ERR_MALFORMED);
    CHECK_EQUAL(add_through((rx_numbered){2, 0}, 32, 16, window), RX_ERR_RANGE);
    CHECK_EQUAL(add_through((rx_numbered){2, 8}, 24, 8, window), RX_OK);
    const uint64_t wanted[10] = {[3] = 1, [5] = 1, [9] = 1};
    CHECK_BYTES(window, wanted, sizeof window);
    start_afresh();
}

int main(void)
{
    rx_kernels_init(rx_kernels_best());
    RUN(parts_must_follow_each_other);
    RUN(unsound_lists_are_not_kept);
    RUN(memory_is_bounded_and_given_back);
    RUN(each_use_is_checked);
    return passed();
}
