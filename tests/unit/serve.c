/* What a target does with malformed records, bad ranges and control records. */
#include "core/wire/serve.h"

#include <stdlib.h>

#include "check.h"

enum {
    SIZE = 256,
    GUARD = 64,
    PAYLOAD = 0x11,
    HOLE = 128,
    HOLE_SIZE = 8,
    ORIGIN_ADDRESS = 0x1234
};

static unsigned char arena[GUARD + SIZE + GUARD], records[8192];
static unsigned char *const window = arena + GUARD;
static rx_batch batch;
static rx_stripes stripes;
static rx_regions regions;
static rx_mutex regions_mutex;
static rx_exposed memory;
static uint64_t zero; /* the offset of the window's first byte */

static struct {
    unsigned calls, stalls_left;
    rx_status verdict;
    rx_record record;
    uint64_t origin;
} control;

static rx_status note_control(void *context, const rx_decoded *decoded, bool *stall)
{
    CHECK(context == &control);
    control.calls++;
    control.record = decoded->record;
    control.origin = decoded->op.source.address;
    *stall = control.stalls_left > 0;
    control.stalls_left -= *stall;
    return control.verdict;
}

static void start_batch(void)
{
    memset(arena, 0, sizeof arena);
    memset(&control, 0, sizeof control);
    batch = (rx_batch){.records = records, .capacity = sizeof records};
}

/* Appends a header with exactly these vectors, source bytes and room in the reply. */
static void add(rx_record record, const rx_wire_vector *vectors, size_t payload, size_t reply)
{
    size_t vector_bytes = vectors ? record.vectors * sizeof *vectors : 0;
    unsigned char *room = rx_batch_add(&batch, record, vector_bytes + payload, reply);
    CHECK(room);
    if (vectors)
        memcpy(room, vectors, vector_bytes);
    memset(room + vector_bytes, PAYLOAD, payload);
}

static void add_put(uint64_t offset, uint32_t bytes)
{
    add((rx_record){.kind = RX_PUT, .bytes = bytes, .offset = zero + offset}, NULL, bytes, 0);
}

static void add_strided_put(rx_wire_vector vector)
{
    uint32_t bytes = vector.block * vector.count;
    vector.start += zero;
    add((rx_record){.kind = RX_PUT, .vectors = 1, .bytes = bytes}, &vector, bytes, 0);
}

static void add_direct(uint8_t kind, uint64_t offset, uint32_t bytes)
{
    const uint64_t origin = ORIGIN_ADDRESS;
    rx_record record = {.kind = kind, .bytes = bytes, .offset = zero + offset};
    memcpy(rx_batch_add(&batch, record, sizeof origin, RX_DIRECT_REPLY), &origin, sizeof origin);
}

static size_t changed_bytes(void)
{
    size_t count = 0;
    for (size_t i = 0; i < sizeof arena; i++)
        count += arena[i] != 0;
    return count;
}

static rx_layout_table *table;

static rx_status serve(void)
{
    unsigned char *copy = duplicate(records, batch.used), *reply = zeroed(batch.reply);
    rx_batch_reader reader = {copy, copy + batch.used, reply, reply + batch.reply, &table};
    rx_status status = rx_serve(&reader, &memory, note_control, &control);
    CHECK(reader.next == reader.end);
    free(copy);
    free(reply);
    return status;
}

static void check_refused(rx_status status)
{
    CHECK_EQUAL(serve(), status);
    CHECK_EQUAL(changed_bytes(), 0);
    CHECK_EQUAL(control.calls, 0);
    start_batch();
}

static void check_served(size_t bytes)
{
    CHECK_EQUAL(serve(), RX_OK);
    CHECK_EQUAL(changed_bytes(), bytes);
    start_batch();
}

static void senseless_headers_are_malformed(void)
{
    static const struct {
        const char *fault;
        rx_record record; /* kind, type, fetches, vectors, bytes, offset */
        size_t payload, reply;
    } cases[] = {
        {"an unknown kind", {RX_RECORD_KINDS, 0, 0, 0, 0, 0}, 0, 0},
        {"no bytes", {RX_PUT, 0, 0, 0, 0, 0}, 0, 0},
        {"a put with a type", {RX_PUT, RX_INT8, 0, 0, 8, 0}, 8, 0},
        {"a put that fetches", {RX_PUT, 0, 1, 0, 8, 0}, 8, 8},
        {"a get that does not fetch", {RX_GET, 0, 0, 0, 8, 0}, 0, 0},
        {"a no-op that does not fetch", {RX_NO_OP, RX_INT64, 0, 0, 8, 0}, 0, 0},
        {"a replace with no type", {RX_REPLACE, RX_TYPE_NONE, 0, 0, 8, 0}, 8, 0},
        {"an unknown type", {RX_REPLACE, RX_TYPE_COUNT, 0, 0, 8, 0}, 8, 0},
        {"an undefined reduction", {RX_BAND, RX_DOUBLE, 0, 0, 8, 0}, 8, 0},
        {"part of an element", {RX_SUM, RX_INT64, 0, 0, 12, 0}, 12, 0},
        {"part of a pair", {RX_MAXLOC, RX_DOUBLE_INT, 0, 0, 16, 0}, 16, 0},
        {"a swap of two elements", {RX_CAS, RX_INT32, 1, 0, 8, 0}, 16, 8},
        {"a swap of reals", {RX_CAS, RX_DOUBLE, 1, 0, 8, 0}, 16, 8},
        {"a swap that does not fetch", {RX_CAS, RX_INT64, 0, 0, 8, 0}, 16, 0},
        {"a swap with nothing to compare", {RX_CAS, RX_INT64, 1, 0, 8, 0}, 8, 8},
        {"a short payload", {RX_PUT, 0, 0, 0, 9, 0}, 8, 0},
        {"a length of 4 GiB", {RX_PUT, 0, 0, 0, UINT32_MAX, 0}, 8, 0},
        {"missing vectors", {RX_GET, 0, 1, 1, 8, 0}, 0, 8},
        {"a short reply", {RX_SUM, RX_INT64, 1, 0, 8, 0}, 8, 7},
        {"a reply that nothing fills", {RX_GET, 0, 1, 0, 8, 0}, 0, 9},
        {"a journal beyond the reply", {RX_RECORD_REGIONS, 0, 0, 0, 64, 0}, 0, 63},
        {"a push with no address", {RX_RECORD_PUSH, 0, 0, 0, 8, 0}, 0, RX_DIRECT_REPLY},
        {"a pull with no reply", {RX_RECORD_PULL, 0, 0, 0, 8, 0}, 8, 0},
        {"an empty pull", {RX_RECORD_PULL, 0, 0, 0, 0, 0}, 8, RX_DIRECT_REPLY},
    };
    for (size_t i = 0; i < RX_COUNT_OF(cases); i++) {
        rx_record record = cases[i].record;
        note("%s", cases[i].fault);
        record.offset += zero;
        add(record, NULL, cases[i].payload, cases[i].reply);
        check_refused(RX_ERR_MALFORMED);
    }
}

/* Each case describes a sum of 16 bytes of 32-bit integers. */
static void senseless_vectors_are_malformed(void)
{
    static const struct {
        const char *fault;
        rx_wire_vector vectors[2]; /* start, stride, block, count */
    } cases[] = {
        {"an empty block", {{0, 0, 16, 1}, {32, 0, 0, 1}}},
        {"no blocks", {{0, 0, 16, 1}, {32, 0, 4, 0}}},
        {"too few bytes", {{0, 0, 8, 1}, {32, 0, 4, 1}}},
        {"too many bytes", {{0, 0, 8, 1}, {32, 8, 4, 3}}},
        {"a total that wraps at 32 bits", {{0, 0, 16, 1}, {32, 0, 4, 1U << 30}}},
        {"a split element", {{0, 0, 6, 1}, {32, 0, 10, 1}}},
        {"a start that wraps", {{0, 0, 8, 1}, {UINT64_MAX - 3, 0, 8, 1}}},
        {"a stride that wraps", {{0, 0, 4, 1}, {32, INT64_MIN, 4, 3}}},
        {"a stride that nearly wraps", {{0, 0, 4, 1}, {32, INT64_MAX, 4, 3}}},
        {"a loop with too few repeats", {{0, 8, 0, 3}, {32, 0, 4, 1}}},
        {"a loop with no repeats", {{0, 8, 0, 0}, {32, 0, 16, 1}}},
        {"a loop in a loop", {{0, 8, 0, 4}, {0, 8, 0, 4}}},
        {"a loop that wraps", {{0, INT64_MAX, 0, 4}, {32, 0, 4, 1}}},
        {"a loop to below zero", {{0, -(INT64_C(1) << 60), 0, 4}, {32, 0, 4, 1}}},
        {"a stride to below zero", {{0, 0, 8, 1}, {32, -(INT64_C(1) << 60), 4, 2}}},
    };
    for (size_t i = 0; i < RX_COUNT_OF(cases); i++) {
        rx_wire_vector vectors[2] = {cases[i].vectors[0], cases[i].vectors[1]};
        note("%s", cases[i].fault);
        vectors[0].start += zero;
        vectors[1].start += vectors[1].start < SIZE ? zero : 0;
        add((rx_record){RX_SUM, RX_INT32, 0, 2, 16, 0}, vectors, 16, 0);
        check_refused(RX_ERR_MALFORMED);
    }
    note("a swap with a vector");
    add((rx_record){RX_CAS, RX_INT64, 1, 1, 8, 0}, &(rx_wire_vector){zero, 0, 8, 1}, 16, 8);
    check_refused(RX_ERR_MALFORMED);
}

static void a_record_has_a_bounded_number_of_vectors(void)
{
    enum {
        TOO_MANY = RX_RECORD_VECTORS + 1
    };
    rx_wire_vector vectors[TOO_MANY];
    for (uint64_t i = 0; i < TOO_MANY; i++)
        vectors[i] = (rx_wire_vector){zero + i % 100, 0, 1, 1};
    add((rx_record){RX_PUT, 0, 0, TOO_MANY, TOO_MANY, 0}, vectors, TOO_MANY, 0);
    check_refused(RX_ERR_MALFORMED);
    add((rx_record){RX_PUT, 0, 0, RX_RECORD_VECTORS, RX_RECORD_VECTORS, 0}, vectors,
        RX_RECORD_VECTORS, 0);
    check_served(100);
}

static void a_record_cut_at_any_byte_is_malformed(void)
{
    for (uint32_t kept = 1; kept < sizeof(rx_record) + sizeof(rx_wire_vector) + 16; kept++) {
        add_strided_put((rx_wire_vector){0, 8, 3, 4});
        batch.used = kept;
        check_refused(RX_ERR_MALFORMED);
    }
}

static void ranges_end_exactly_with_the_window(void)
{
    add_put(0, 8);
    add_put(SIZE - 8, 8);
    add_strided_put((rx_wire_vector){SIZE - 9, 9 - SIZE + 8, 1, 2});
    check_served(18);

    static const uint64_t outside[] = {SIZE - 7, SIZE, UINT64_MAX, UINT64_MAX - 7, INT64_MAX};
    for (size_t i = 0; i < RX_COUNT_OF(outside); i++) {
        note("offset %zd", (ptrdiff_t)outside[i]);
        add_put(outside[i], 8);
        check_refused(RX_ERR_RANGE);
        add((rx_record){RX_GET, 0, 1, 0, 8, zero + outside[i]}, NULL, 0, 8);
        check_refused(RX_ERR_RANGE);
        add_direct(RX_RECORD_PUSH, outside[i], 8);
        check_refused(RX_ERR_RANGE);
        add_direct(RX_RECORD_PULL, outside[i], 8);
        check_refused(RX_ERR_RANGE);
    }
    add_strided_put((rx_wire_vector){0, SIZE - 7, 8, 2});
    check_refused(RX_ERR_RANGE);
    add_strided_put((rx_wire_vector){SIZE - 7, -100, 8, 2});
    check_refused(RX_ERR_RANGE);
}

static void add_looped_put(uint64_t start, int64_t stride)
{
    const rx_wire_vector vectors[] = {
        {0, stride, 0, 3}, {zero + start, 0, 1, 1}, {zero + start + 2, 0, 2, 1}};
    add((rx_record){.kind = RX_PUT, .vectors = 3, .bytes = 9}, vectors, 9, 0);
}

static void loops_end_exactly_with_the_window(void)
{
    add_looped_put(SIZE - 24, 10);
    check_served(9);
    add_looped_put(SIZE - 23, 10);
    check_refused(RX_ERR_RANGE);
    add_looped_put(SIZE - 3, -10);
    check_refused(RX_ERR_RANGE);
    add((rx_record){.kind = RX_PUT, .vectors = 1, .bytes = 8}, &(rx_wire_vector){zero, 8, 0, 2}, 8,
        0);
    check_refused(RX_ERR_MALFORMED);
}

static void an_access_may_step_over_a_hole_but_not_into_it(void)
{
    add_put(0, HOLE);
    check_served(HOLE);
    add_strided_put((rx_wire_vector){HOLE - 8, 8 + HOLE_SIZE, 8, 3});
    check_served(24);
    add_put(HOLE - 8, 9);
    check_refused(RX_ERR_RANGE);
    add_put(0, SIZE);
    check_refused(RX_ERR_RANGE);
    add_strided_put((rx_wire_vector){HOLE - 8, 7 + HOLE_SIZE, 8, 3});
    check_refused(RX_ERR_RANGE);
}

static void records_after_a_refused_one_still_run(void)
{
    add_put(SIZE, 8);
    add_put(0, 4);
    add((rx_record){.kind = RX_RECORD_UNLOCK}, NULL, 0, 0);
    control.verdict = RX_ERR_SYNC;
    CHECK_EQUAL(serve(), RX_ERR_RANGE);
    CHECK(changed_bytes() == 4 && control.calls == 1);
    start_batch();
}

static void a_malformed_record_ends_the_batch(void)
{
    add_put(0, 4);
    add((rx_record){.kind = UINT8_MAX}, NULL, 0, 0);
    add_put(8, 8);
    CHECK_EQUAL(serve(), RX_ERR_MALFORMED);
    CHECK_EQUAL(changed_bytes(), 4);
    start_batch();
}

static void control_records_reach_their_handler(void)
{
    add_direct(RX_RECORD_PULL, SIZE - 16, 16);
    CHECK_EQUAL(serve(), RX_OK);
    CHECK(control.calls == 1 && control.origin == ORIGIN_ADDRESS);
    CHECK(control.record.offset == zero + SIZE - 16 && control.record.bytes == 16);
    start_batch();

    add((rx_record){.kind = RX_RECORD_REGIONS, .bytes = 64}, NULL, 0, 64);
    add((rx_record){.kind = RX_RECORD_SIGNAL, .bytes = 8, .offset = UINT64_MAX}, NULL, 0, 0);
    control.verdict = RX_ERR_SYNC;
    CHECK_EQUAL(serve(), RX_ERR_SYNC);
    CHECK(control.calls == 2 && control.record.kind == RX_RECORD_SIGNAL);
    start_batch();
}

static void a_stalled_batch_resumes_at_the_record_that_stalled(void)
{
    const rx_record fetch_and_add = {RX_SUM, RX_UINT8, 1, 0, 1, zero};
    unsigned char reply[2 + RX_DIRECT_REPLY];
    add(fetch_and_add, NULL, 1, 1);
    add_direct(RX_RECORD_PUSH, 0, 8);
    add(fetch_and_add, NULL, 1, 1);
    control.stalls_left = 2;

    rx_batch_reader reader = {records, records + batch.used, reply, reply + sizeof reply, &table};
    for (int stall = 0; stall < 2; stall++) {
        CHECK_EQUAL(rx_serve(&reader, &memory, note_control, &control), RX_OK);
        CHECK(reader.next != reader.end && window[0] == PAYLOAD);
    }
    CHECK_EQUAL(rx_serve(&reader, &memory, note_control, &control), RX_OK);
    CHECK(reader.next == reader.end && window[0] == 2 * PAYLOAD && control.calls == 3);
    CHECK(reply[0] == 0 && reply[sizeof reply - 1] == PAYLOAD);
    start_batch();
}

enum {
    RUN_LENGTH = 300, /* more than is served under one hold of the stripes */
    WORD = sizeof(uint64_t)
};

/* Sums of 1 into the first word, but for one record, which is `odd`. */
static void add_run(rx_type type, size_t odd_at, rx_record odd)
{
    const double real = 1;
    const int64_t whole = 1;
    for (size_t i = 0; i < RUN_LENGTH; i++) {
        rx_record usual = {.kind = RX_SUM, .type = type, .bytes = WORD, .offset = zero};
        void *operand = rx_batch_add(&batch, i == odd_at ? odd : usual, WORD, 0);
        CHECK(operand);
        memcpy(operand, type == RX_DOUBLE ? (const void *)&real : &whole, WORD);
    }
}

static void check_sum(rx_type type, size_t offset, int64_t wanted)
{
    double real;
    int64_t whole;
    memcpy(&real, window + offset, WORD);
    memcpy(&whole, window + offset, WORD);
    CHECK_EQUAL(type == RX_DOUBLE ? (int64_t)real : whole, wanted);
    memset(window + offset, 0, WORD);
}

/* Like records are served in a loop of their own, which must check each as the usual way does. */
static void a_run_notices_its_odd_record(void)
{
    static const rx_stripes all_free;
    rx_type type = one_in(2) ? RX_DOUBLE : RX_INT64;
    size_t at = random_below(RUN_LENGTH);
    rx_record odd = {.kind = RX_SUM, .type = type, .bytes = WORD, .offset = zero + SIZE - WORD};
    add_run(type, at, odd);
    CHECK_EQUAL(serve(), RX_OK);
    check_sum(type, 0, RUN_LENGTH - 1);
    check_sum(type, SIZE - WORD, 1);
    start_batch();

    odd.offset++;
    add_run(type, at, odd);
    CHECK_EQUAL(serve(), RX_ERR_RANGE);
    check_sum(type, 0, RUN_LENGTH - 1);
    CHECK_EQUAL(changed_bytes(), 0);
    start_batch();

    add_run(type, at, (rx_record){.kind = RX_REPLACE, .type = type, .bytes = WORD, .offset = zero});
    CHECK_EQUAL(serve(), RX_OK);
    check_sum(type, 0, (int64_t)(RUN_LENGTH - at));
    start_batch();

    add_run(type, RUN_LENGTH, odd);
    batch.used = (uint32_t)(at * (sizeof odd + WORD) + random_between(1, sizeof odd + WORD - 1));
    CHECK_EQUAL(serve(), RX_ERR_MALFORMED);
    check_sum(type, 0, (int64_t)at);
    start_batch();
    CHECK_BYTES(&stripes, &all_free, sizeof stripes);
}

static void a_counter_rises_only_after_a_good_operation(void)
{
    static rx_word counters[3];
    memset((void *)counters, 0, sizeof counters);
    memory.counters = counters;
    memory.counter_count = 2;
    add_put(0, 8);
    add((rx_record){.kind = RX_RECORD_NOTIFY, .offset = 1}, NULL, 0, 0);
    check_served(8);
    add_put(SIZE, 8);
    add((rx_record){.kind = RX_RECORD_NOTIFY, .offset = 0}, NULL, 0, 0);
    check_refused(RX_ERR_RANGE);
    add((rx_record){.kind = RX_RECORD_NOTIFY, .offset = 2}, NULL, 0, 0);
    check_refused(RX_ERR_MALFORMED);
    CHECK(counters[0] == 0 && counters[1] == 1 && counters[2] == 0);
}

static void run_common_scenarios(void)
{
    start_batch();
    RUN(senseless_headers_are_malformed);
    RUN(senseless_vectors_are_malformed);
    RUN(a_record_has_a_bounded_number_of_vectors);
    RUN(a_record_cut_at_any_byte_is_malformed);
    RUN(ranges_end_exactly_with_the_window);
    RUN(loops_end_exactly_with_the_window);
    RUN(records_after_a_refused_one_still_run);
    RUN(a_malformed_record_ends_the_batch);
    REPEAT(a_run_notices_its_odd_record, 200);
    RUN(a_counter_rises_only_after_a_good_operation);
    RUN(control_records_reach_their_handler);
    RUN(a_stalled_batch_resumes_at_the_record_that_stalled);
}

static void attach(uint64_t low, uint64_t high)
{
    rx_region *region;
    CHECK_EQUAL(rx_regions_insert(&regions, zero + low, high - low, &region), RX_OK);
}

int main(void)
{
    rx_kernels_init(rx_kernels_best());
    memory = (rx_exposed){rx_address(window), SIZE, .stripes = &stripes};
    run_common_scenarios();

    zero = rx_address(window);
    attach(0, 50);
    attach(50, HOLE);
    attach(HOLE + HOLE_SIZE, SIZE);
    memory = (rx_exposed){0, 0, &regions, &regions_mutex, .stripes = &stripes};
    run_common_scenarios();
    RUN(an_access_may_step_over_a_hole_but_not_into_it);
    rx_regions_clear(&regions);
    return passed();
}
