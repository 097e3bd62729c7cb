/* Operations on mapped memory: their results, and the stripes that make them atomic. */
#include "core/data/apply.h"

#include <stdlib.h>

#include "check.h"
#include "core/data/update.h"
#include "trial.h"

static rx_stripes stripes;

static uint32_t held_stripes(void)
{
    uint32_t held = 0;
    for (unsigned i = 0; i < RX_STRIPE_COUNT; i++)
        held |= (uint32_t)(stripes.stripe[i].mutex.held != 0) << i;
    return held;
}

static void apply_whole(size_t most_bytes)
{
    trial *next = trial_new(most_bytes);
    uint64_t base = rx_address(next->target->memory) - random_below(2 * RX_STRIPE_BYTES);
    trial_rebase(next, base);
    rx_apply(&next->op, base, one_in(4) ? NULL : &stripes);
    CHECK_EQUAL(held_stripes(), 0);
    trial_finish(next);
}

static void small_operations_match_the_model(void)
{
    apply_whole(500);
}

static void operations_over_several_stripes_match_the_model(void)
{
    apply_whole(3 * RX_STRIPE_BYTES);
}

static void an_operation_may_be_applied_in_chunks(void)
{
    trial *next = trial_new(5000);
    uint64_t size = rx_type_size[next->op.type];
    rx_walk walk;
    rx_walk_open(&walk, &next->op, 0);
    while (walk.left)
        rx_apply_chunk(&next->op, &walk, size * random_between(1, walk.left / size));
    trial_finish(next);
}

/* Stands for memory that can only be copied, and notes whether the stripes were held each time. */
typedef struct {
    rx_updater super;
    unsigned moves, guarded_moves;
} copier;

static rx_status copy(rx_updater *updater, bool writing, rx_cursor *target, uint64_t bytes)
{
    copier *self = (copier *)updater;
    CHECK(bytes <= updater->capacity);
    self->moves++;
    self->guarded_moves += held_stripes() != 0;
    if (writing)
        rx_unpack(target, updater->buffer, bytes);
    else
        rx_pack(updater->buffer, target, bytes);
    return RX_OK;
}

static void an_update_through_a_buffer_matches_the_model(void)
{
    unsigned char buffer[700];
    trial *next = trial_new(5000);
    uint64_t base = rx_address(next->target->memory) - random_below(2 * RX_STRIPE_BYTES);
    trial_rebase(next, base);
    copier self = {
        {copy, buffer, random_between(RX_LARGEST_ELEMENT, sizeof buffer), &stripes}, 0, 0};
    CHECK_EQUAL(rx_update(&self.super, &next->op, base), RX_OK);
    CHECK_EQUAL(self.guarded_moves, rx_code_is_atomic(next->op.code) ? self.moves : 0);
    CHECK_EQUAL(held_stripes(), 0);
    trial_finish(next);
}

static void a_fetch_may_land_on_its_operand(void)
{
    int64_t target = 40, operand = 2;
    rx_apply_element(RX_SUM, RX_INT64, &target, &operand, &operand);
    CHECK(target == 42 && operand == 40);
    rx_apply_element(RX_REPLACE, RX_INT64, &target, &operand, &operand);
    CHECK(target == 40 && operand == 42);
}

static void a_range_takes_the_stripes_of_its_bytes_and_no_more(void)
{
    uint64_t low = random_below(100) * RX_STRIPE_BYTES + random_below(3) * (RX_STRIPE_BYTES / 2);
    uint64_t high = low + random_below(RX_STRIPE_COUNT + 3) * RX_STRIPE_BYTES + random_below(2);
    high = rx_max(high, low + 1);
    uint32_t wanted = 1U << (high - 1) / RX_STRIPE_BYTES % RX_STRIPE_COUNT;
    for (uint64_t offset = low; offset < high; offset += RX_STRIPE_BYTES)
        wanted |= 1U << offset / RX_STRIPE_BYTES % RX_STRIPE_COUNT;

    uint32_t held = rx_stripes_enter(&stripes, low, high);
    CHECK_EQUAL(held_stripes(), wanted);
    CHECK(rx_stripe_of(&stripes, low)->held && rx_stripe_of(&stripes, high - 1)->held);
    rx_stripes_leave(&stripes, held);
    CHECK_EQUAL(held_stripes(), 0);
}

/* The counters start at an odd offset, so that the middle one straddles two stripes. */
enum {
    COUNTERS = 9,
    FIRST_OFFSET = RX_STRIPE_BYTES - COUNTERS * 4,
    ROUNDS = 30000,
    THREADS = 3
};
static int64_t counters[COUNTERS];

static void add_ones(uint64_t first, uint64_t count, const rx_layout *layout)
{
    static const int64_t ones[COUNTERS] = {1, 1, 1, 1, 1, 1, 1, 1, 1};
    rx_op op = {.code = RX_SUM, .type = RX_INT64, .bytes = count * sizeof(int64_t)};
    op.low = FIRST_OFFSET + first * sizeof(int64_t);
    op.high = op.low + op.bytes;
    op.target = (rx_span){op.low, layout, 0};
    op.source.address = rx_address(ones);
    rx_apply(&op, rx_address(counters) - FIRST_OFFSET, &stripes);
}

/* One thread goes an element at a time, one all at once, and one backward through a layout. */
static void count_in_its_own_way(unsigned thread)
{
    rx_layout backward;
    CHECK_EQUAL(rx_layout_init(&backward, 1), RX_OK);
    rx_layout_add(&backward, (rx_vector){sizeof counters - 8, -8, 8, COUNTERS});
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; thread == 0 && i < COUNTERS; i++)
            add_ones(i, 1, NULL);
        if (thread != 0)
            add_ones(0, COUNTERS, thread == 1 ? NULL : &backward);
    }
}

static void accumulates_of_every_form_exclude_each_other(void)
{
    memset(counters, 0, sizeof counters);
    run_threads(THREADS, count_in_its_own_way);
    for (int i = 0; i < COUNTERS; i++)
        CHECK_EQUAL(counters[i], THREADS * ROUNDS);
}

int main(void)
{
    rx_kernels_init(rx_kernels_best());
    REPEAT(small_operations_match_the_model, 5000);
    REPEAT(operations_over_several_stripes_match_the_model, 100);
    REPEAT(an_operation_may_be_applied_in_chunks, 500);
    REPEAT(an_update_through_a_buffer_matches_the_model, 2000);
    RUN(a_fetch_may_land_on_its_operand);
    REPEAT(a_range_takes_the_stripes_of_its_bytes_and_no_more, 2000);
    REPEAT(accumulates_of_every_form_exclude_each_other, 10);
    return passed();
}
