/* The region table, against an array that names the region of each address. */
#include "core/tables/regions.h"

#include <string.h>

#include "check.h"

enum {
    SPACE = 300,
    HANDLE_SIZE = 24,
    FREE = -1
};

static rx_regions table;
static int owner[SPACE]; /* the base of the address's region */

static bool model_covers(uint64_t low, uint64_t high)
{
    while (low < high && low < SPACE && owner[low] != FREE)
        low++;
    return low == high;
}

static void try_insert(void)
{
    int base = (int)random_below(SPACE), size = (int)random_between(1, rx_min(12, SPACE - base));
    bool vacant = true;
    for (int i = base; i < base + size; i++)
        vacant &= owner[i] == FREE;
    rx_region *region;
    CHECK_EQUAL(rx_regions_insert(&table, base, size, &region), vacant ? RX_OK : RX_ERR_ATTACH);
    if (!vacant)
        return;
    memset(region->key, base, HANDLE_SIZE);
    for (int i = base; i < base + size; i++)
        owner[i] = base;
}

static void try_remove(void)
{
    int base = (int)random_below(SPACE);
    CHECK_EQUAL(rx_regions_remove(&table, base), owner[base] == base);
    for (int i = base; i < SPACE && owner[i] == base; i++)
        owner[i] = FREE;
}

static void check_lookups(void)
{
    uint64_t address = random_below(SPACE), next = address, end = address + random_below(30);
    const rx_region *region = rx_regions_find(&table, address);
    CHECK_EQUAL(region ? (int)region->base : FREE, owner[address]);
    CHECK(!region || region->key[HANDLE_SIZE - 1] == (unsigned char)region->base);

    while (next < SPACE && owner[next] == FREE)
        next++;
    region = rx_regions_next(&table, address);
    CHECK_EQUAL(region ? (int)region->base : FREE, next < SPACE ? owner[next] : FREE);
    uint64_t after_previous = address;
    while (after_previous && owner[after_previous - 1] == FREE)
        after_previous--;
    region = rx_regions_previous(&table, address);
    CHECK_EQUAL(region ? (int)region->base : FREE,
                after_previous ? owner[after_previous - 1] : FREE);
    CHECK_EQUAL(rx_regions_cover(&table, address, end), model_covers(address, end));

    rx_vector vector = {address, (int64_t)random_below(21) - 10, random_between(1, 3),
                        random_between(1, 4)};
    bool covered = true;
    for (uint64_t i = 0, start = address; i < vector.count; i++, start += (uint64_t)vector.stride)
        covered &= start < SPACE && model_covers(start, start + vector.block);
    CHECK_EQUAL(rx_regions_cover_vector(&table, vector), covered);
}

static void random_changes_match_the_model(void)
{
    table = (rx_regions){.key_size = HANDLE_SIZE};
    for (int i = 0; i < SPACE; i++)
        owner[i] = FREE;
    for (int step = 0; step < 2000; step++) {
        (one_in(2) ? try_insert : try_remove)();
        check_lookups();
    }
    size_t count = 0;
    for (int i = 0; i < SPACE; i++)
        count += owner[i] == i;
    CHECK_EQUAL(table.count, count);
    rx_regions_clear(&table);
    CHECK(table.count == 0 && !rx_regions_next(&table, 0));
}

static void a_removed_region_is_not_remembered(void)
{
    rx_region *region;
    table = (rx_regions){0};
    CHECK_EQUAL(rx_regions_insert(&table, 100, 10, &region), RX_OK);
    CHECK(rx_regions_find(&table, 105) == region);
    CHECK(rx_regions_remove(&table, 100));
    CHECK(!rx_regions_find(&table, 105));
}

static void ranges_that_wrap_are_refused(void)
{
    rx_region *region;
    table = (rx_regions){0};
    CHECK_EQUAL(rx_regions_insert(&table, UINT64_MAX - 3, 8, &region), RX_ERR_ATTACH);
    CHECK_EQUAL(rx_regions_insert(&table, UINT64_MAX - 8, 8, &region), RX_OK);
    CHECK_EQUAL(rx_regions_insert(&table, 0, 8, &region), RX_OK);
    CHECK(!rx_regions_cover(&table, UINT64_MAX - 4, 4));
    rx_regions_clear(&table);
}

static unsigned height(const rx_region *node)
{
    return node ? 1 + (unsigned)rx_max(height(node->child[0]), height(node->child[1])) : 0;
}

/* Programs attach in address order, which turns a plain tree into a list. */
static void ordered_attachment_keeps_the_tree_shallow(void)
{
    enum {
        COUNT = 1 << 16,
        MOST_HEIGHT = 4 * 16
    };
    uint64_t stride = UINT64_C(8) << random_below(18);
    rx_region *region;
    table = (rx_regions){0};
    for (uint64_t i = 0; i < COUNT; i++)
        CHECK_EQUAL(rx_regions_insert(&table, (UINT64_C(0x7f) << 40) + i * stride, 8, &region),
                    RX_OK);
    CHECK(height(table.root) <= MOST_HEIGHT);
    for (uint64_t i = 0; i < COUNT; i += 2)
        CHECK(rx_regions_remove(&table, (UINT64_C(0x7f) << 40) + i * stride));
    CHECK(height(table.root) <= MOST_HEIGHT);
    rx_regions_clear(&table);
}

int main(void)
{
    REPEAT(random_changes_match_the_model, 100);
    RUN(a_removed_region_is_not_remembered);
    RUN(ranges_that_wrap_are_refused);
    REPEAT(ordered_attachment_keeps_the_tree_shallow, 6);
    return passed();
}
