/* Replies fill the places that their batches asked for, and complete each request once. */
#include "core/wire/results.h"

#include <stdlib.h>
#include <string.h>

#include "check.h"
#include "shape.h"

static rx_results results;
static int completions;

static void count_completion(rx_completion *completion)
{
    CHECK_EQUAL(completion->count, 0);
    completions++;
}

/* As a request starts: with one part, which the call that made it drops. */
static void open_completion(rx_completion *completion)
{
    *completion = (rx_completion){.count = 1, .complete = count_completion};
    completions = 0;
}

static void expect(rx_result result)
{
    CHECK_EQUAL(rx_results_reserve(&results), RX_OK);
    rx_results_push(&results, result);
}

static void results_keep_their_order_while_the_ring_grows_and_wraps(void)
{
    enum {
        COUNT = 500
    };
    uint32_t *places = zeroed(COUNT * sizeof *places), *reply = random_bytes(COUNT * sizeof *reply);
    for (size_t pushed = 0, filled = 0; filled < COUNT;) {
        for (uint64_t more = random_below(12); more && pushed < COUNT; more--)
            expect((rx_result){rx_address(&places[pushed++]), sizeof *places, NULL, NULL});
        size_t count = rx_min(random_below(10), pushed - filled);
        CHECK_EQUAL(rx_results_deliver(&results, reply + filled, count * sizeof *reply, RX_OK),
                    RX_OK);
        filled += count;
        CHECK_EQUAL(results.count, pushed - filled);
    }
    CHECK_BYTES(places, reply, COUNT * sizeof *reply);
    rx_results_clear(&results, RX_OK);
    free(places);
    free(reply);
}

/* Three replies, of which the second may fail: the third still lands in its own place. */
static void a_spread_sink_outlives_its_datatype(void)
{
    size_t part = random_between(1, 200);
    rx_status second = one_in(2) ? RX_OK : RX_ERR_RANGE;
    shape *side = shape_spread(3 * part, (grain){random_between(1, 8), 0});
    unsigned char *reply = random_bytes(3 * part), *wanted = duplicate(side->memory, side->size);
    for (size_t i = 0; i < 3 * part; i++) {
        if (i / part != 1 || !second)
            wanted[shape_place(side, i)] = reply[i];
    }

    rx_completion completion;
    open_completion(&completion);
    rx_sink *sink = rx_sink_new(side->span, side->bytes);
    CHECK(sink);
    for (int i = 0; i < 3; i++)
        expect((rx_result){0, part, sink, &completion});
    rx_sink_release(sink);
    rx_completion_drop(&completion, RX_OK);
    memset(side->layout.nodes, 0xff, side->layout.length * sizeof(rx_node));

    for (size_t i = 0; i < 3; i++) {
        CHECK_EQUAL(completions, 0);
        CHECK_EQUAL(rx_results_deliver(&results, reply + i * part, part, i == 1 ? second : RX_OK),
                    RX_OK);
    }
    CHECK(completions == 1 && completion.status == second);
    CHECK_BYTES(side->memory, wanted, side->size);
    rx_results_clear(&results, RX_OK);
    free(reply);
    free(wanted);
    shape_free(side);
}

static void an_error_or_a_null_place_writes_nothing(void)
{
    uint64_t failed = 1, kept = 1;
    const uint64_t reply[] = {7, 8};
    expect((rx_result){rx_address(&failed), sizeof failed, NULL, NULL});
    expect((rx_result){0, sizeof reply[0], NULL, NULL});
    expect((rx_result){rx_address(&kept), sizeof kept, NULL, NULL});
    CHECK_EQUAL(rx_results_deliver(&results, NULL, sizeof failed, RX_ERR_RANGE), RX_OK);
    CHECK_EQUAL(rx_results_deliver(&results, reply, sizeof reply, RX_OK), RX_OK);
    CHECK(failed == 1 && kept == 8 && results.count == 0);
    rx_results_clear(&results, RX_OK);
}

static void a_reply_of_the_wrong_length_is_refused(void)
{
    uint64_t places[] = {1, 1};
    const uint64_t reply[] = {7, 8};
    CHECK_EQUAL(rx_results_deliver(&results, reply, 8, RX_OK), RX_ERR_MALFORMED);
    expect((rx_result){rx_address(places), 8, NULL, NULL});
    CHECK_EQUAL(rx_results_deliver(&results, reply, 7, RX_OK), RX_ERR_MALFORMED);
    CHECK_EQUAL(places[0], 1);
    CHECK_EQUAL(rx_results_deliver(&results, reply, 16, RX_OK), RX_ERR_MALFORMED);
    CHECK_EQUAL(places[1], 1);
    rx_results_clear(&results, RX_OK);
}

static void clearing_fails_every_open_request(void)
{
    shape *side = shape_spread(64, (grain){4, 0});
    unsigned char *before = duplicate(side->memory, side->size);
    rx_completion completion;
    open_completion(&completion);
    rx_sink *sink = rx_sink_new(side->span, side->bytes);
    CHECK(sink);
    expect((rx_result){0, 64, sink, &completion});
    expect((rx_result){rx_address(side->memory), 1, NULL, &completion});
    rx_sink_release(sink);
    rx_completion_drop(&completion, RX_OK);

    rx_results_clear(&results, RX_ERR_TRANSPORT);
    CHECK(completions == 1 && completion.status == RX_ERR_TRANSPORT && results.count == 0);
    CHECK_BYTES(side->memory, before, side->size);
    free(before);
    shape_free(side);
}

static void only_a_neighbour_that_nobody_awaits_is_extended(void)
{
    uint32_t places[4] = {0};
    const uint32_t reply[] = {1, 2, 3}, wanted[] = {1, 2, 3, 0}, word = sizeof *places;
    rx_completion completion;
    open_completion(&completion);
    expect((rx_result){rx_address(&places[0]), word, NULL, NULL});
    CHECK(!rx_results_extend(&results, rx_address(&places[2]), word));
    CHECK(rx_results_extend(&results, rx_address(&places[1]), word));
    expect((rx_result){rx_address(&places[2]), word, NULL, &completion});
    CHECK(!rx_results_extend(&results, rx_address(&places[3]), word));
    CHECK_EQUAL(results.count, 2);
    CHECK_EQUAL(rx_results_deliver(&results, reply, sizeof reply, RX_OK), RX_OK);
    CHECK_BYTES(places, wanted, sizeof wanted);
    rx_results_clear(&results, RX_OK);
}

int main(void)
{
    REPEAT(results_keep_their_order_while_the_ring_grows_and_wraps, 100);
    REPEAT(a_spread_sink_outlives_its_datatype, 500);
    RUN(an_error_or_a_null_place_writes_nothing);
    RUN(a_reply_of_the_wrong_length_is_refused);
    RUN(only_a_neighbour_that_nobody_awaits_is_extended);
    RUN(clearing_fails_every_open_request);
    return passed();
}
