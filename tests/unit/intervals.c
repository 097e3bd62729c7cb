/* The set of ranges, against a search of all. */
#include "core/tables/intervals.h"

#include "check.h"

enum {
    MOST = 300,
    SPACE = 2000
};

static rx_interval ranges[MOST];

static void check_search(rx_interval *root, uint64_t low, uint64_t high)
{
    bool found[MOST] = {0};
    for (const rx_interval *met = rx_intervals_meeting(root, low, high); met;
         met = met->next_found) {
        CHECK(!found[met - ranges]);
        found[met - ranges] = true;
    }
    for (int i = 0; i < MOST; i++)
        CHECK_EQUAL(found[i], ranges[i].owner && ranges[i].low < high && low < ranges[i].high);
}

static void add(rx_interval **root, rx_interval *added)
{
    const rx_interval *model = &ranges[random_below(MOST)];
    uint64_t low = random_below(SPACE), high = low + random_between(1, one_in(20) ? SPACE : 16);
    bool copies = model->owner && one_in(4);
    *added = (rx_interval){.low = copies ? model->low : low,
                           .high = copies ? model->high : high,
                           .tag = random_below(2)};
    rx_interval *twin = NULL;
    for (rx_interval *each = ranges; each < ranges + MOST; each++) {
        if (each->owner && each->low == added->low && each->high == added->high &&
            each->tag == added->tag)
            twin = each;
    }
    added->owner = added;
    CHECK(rx_intervals_add(root, added) == twin);
    if (twin)
        twin->owner = NULL;
}

static void finds_exactly_those_that_meet(void)
{
    rx_interval *root = NULL;
    for (int step = 0; step < 2000; step++) {
        rx_interval *range = &ranges[random_below(MOST)];
        if (range->owner) {
            rx_intervals_remove(&root, range);
            range->owner = NULL;
        } else {
            add(&root, range);
        }
        uint64_t low = random_below(SPACE);
        check_search(root, low, low + random_between(1, 40));
    }
    for (rx_interval *range = ranges; range < ranges + MOST; range++) {
        if (range->owner)
            rx_intervals_remove(&root, range);
        range->owner = NULL;
    }
    CHECK(!root);
}

int main(void)
{
    REPEAT(finds_exactly_those_that_meet, 10);
    return passed();
}
