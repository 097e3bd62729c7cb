/* Operations that are encoded, served and replied to have the effect of the serial model. */
#include "core/wire/batch.h"

#include <stdlib.h>

#include "check.h"
#include "core/wire/results.h"
#include "core/wire/serve.h"
#include "trial.h"

enum {
    MOST_TRIALS = 6
};

static rx_stripes stripes;
static rx_mutex regions_mutex;

/* Both ends of one origin's way to one target. */
typedef struct {
    rx_batch batch;
    rx_results results;
    rx_regions regions;
    rx_exposed memory;
    rx_layout_table *table; /* the target's */
    int numbers;            /* that the origin has given */
} channel;

static unsigned numbered_operations;

static rx_status refuse_control(void *context, const rx_decoded *decoded, bool *stall)
{
    (void)context, (void)decoded, (void)stall;
    check_failed(__FILE__, __LINE__, "a data record was taken for a control record");
}

/* The records arrive in a buffer of their own size, at any alignment. */
static void exchange(channel *self)
{
    rx_batch *batch = &self->batch;
    CHECK(batch->used + batch->reply <= batch->capacity);
    CHECK_EQUAL(batch->used % RX_RECORD_ALIGNMENT, 0);
    size_t shift = random_below(RX_RECORD_ALIGNMENT);
    unsigned char *records = zeroed(shift + batch->used), *reply = zeroed(batch->reply);
    memcpy(records + shift, batch->records, batch->used);

    rx_batch_reader reader = {records + shift, records + shift + batch->used, reply,
                              reply + batch->reply, &self->table};
    CHECK_EQUAL(rx_serve(&reader, &self->memory, refuse_control, NULL), RX_OK);
    CHECK(reader.next == reader.end);
    CHECK_EQUAL(rx_results_deliver(&self->results, reply, batch->reply, RX_OK), RX_OK);
    CHECK_EQUAL(self->results.count, 0);
    batch->used = batch->reply = 0;
    free(records);
    free(reply);
}

static void expect_reply(channel *self, const rx_op *op, rx_sink *sink, uint64_t at, uint64_t bytes)
{
    if (!op->fetches)
        return;
    CHECK_EQUAL(rx_results_reserve(&self->results), RX_OK);
    rx_results_push(&self->results,
                    (rx_result){sink ? 0 : op->sink.address + at, bytes, sink, NULL});
}

static bool add_flat(rx_batch *batch, const rx_op *op)
{
    unsigned char *room = rx_batch_reserve_flat(batch, op);
    if (room)
        rx_batch_write_flat(room, op);
    return room;
}

/* Returns the number that the target then keeps the layout by. */
static int send_if_list(channel *self, const rx_layout *layout)
{
    if (!layout || !layout->compiled || !rx_layout_can_be_sent(layout->compiled))
        return RX_NO_NUMBER;
    uint64_t kept = 0;
    for (rx_layout_part part = {.number = (uint32_t)self->numbers}; part.first < layout->length;) {
        CHECK(!kept);
        uint32_t added = rx_batch_add_layout(&self->batch, layout, part);
        CHECK(added > 0 || self->batch.used > 0);
        CHECK_EQUAL(rx_results_reserve(&self->results), RX_OK);
        if (added)
            rx_results_push(&self->results,
                            (rx_result){rx_address(&kept), sizeof kept, NULL, NULL});
        exchange(self);
        part.first += added;
    }
    CHECK(kept);
    numbered_operations++;
    return self->numbers++;
}

static void issue(channel *self, const rx_op *op)
{
    if (rx_op_is_flat(op) && !one_in(3) && add_flat(&self->batch, op)) {
        expect_reply(self, op, NULL, 0, op->bytes);
        return;
    }
    int number = send_if_list(self, op->target.layout);
    rx_sink *sink = op->sink.layout ? rx_sink_new(op->sink, op->bytes) : NULL;
    rx_walk walk;
    rx_walk_open(&walk, op, 0);
    while (walk.left) {
        uint64_t done = op->bytes - walk.left,
                 bytes = rx_batch_add_chunk(&self->batch, op, &walk, number);
        CHECK(bytes > 0 || self->batch.used > 0);
        CHECK_EQUAL(walk.left, op->bytes - done - bytes);
        if (bytes)
            expect_reply(self, op, sink, done, bytes);
        else
            exchange(self);
    }
    rx_sink_release(sink);
}

/* The window ends with the outermost bytes that the operations touch, or their lists name. */
static void expose_static(channel *self, trial **trials, size_t count)
{
    uint64_t low = UINT64_MAX, high = 0;
    for (size_t i = 0; i < count; i++) {
        const rx_op *op = &trials[i]->op;
        const rx_compiled *whole = trials[i]->target->compiled;
        low = rx_min(low, whole ? op->target.address + (uint64_t)whole->low : op->low);
        high = rx_max(high, whole ? op->target.address + (uint64_t)whole->high : op->high);
    }
    for (size_t i = 0; i < count; i++)
        trial_rebase(trials[i], low);
    self->memory = (rx_exposed){low, high - low, .stripes = &stripes};
}

/* Only the touched bytes are attached, in regions that may end inside an element. */
static void expose_dynamic(channel *self, trial **trials, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const shape *target = trials[i]->target;
        for (size_t at = 0, size; at < target->bytes; at += size) {
            size_t first = shape_place(target, at), most = random_between(1, 200);
            for (size = 1; size < most && at + size < target->bytes; size++) {
                if (shape_place(target, at + size) != first + size)
                    break;
            }
            rx_region *region;
            uint64_t base = rx_address(target->memory + first);
            CHECK_EQUAL(rx_regions_insert(&self->regions, base, size, &region), RX_OK);
        }
    }
    self->memory = (rx_exposed){0, 0, &self->regions, &regions_mutex, .stripes = &stripes};
}

static void round_trip(uint32_t most_capacity, size_t most_bytes)
{
    channel self = {.batch.capacity = random_between(RX_BATCH_MINIMUM, most_capacity)};
    self.batch.records = random_bytes(self.batch.capacity);
    trial *trials[MOST_TRIALS];
    size_t count = random_between(1, MOST_TRIALS);
    for (size_t i = 0; i < count; i++)
        trials[i] = trial_new(most_bytes);
    (one_in(2) ? expose_static : expose_dynamic)(&self, trials, count);

    for (size_t i = 0; i < count; i++)
        issue(&self, &trials[i]->op);
    exchange(&self);
    for (size_t i = 0; i < count; i++)
        trial_finish(trials[i]);
    rx_results_clear(&self.results, RX_OK);
    rx_regions_clear(&self.regions);
    rx_layout_table_delete(self.table);
    free(self.batch.records);
}

static void the_smallest_batch_takes_any_operation(void)
{
    round_trip(RX_BATCH_MINIMUM, 600);
}

static void batches_of_any_size_split_operations_anywhere(void)
{
    round_trip(1500, 1000);
}

static void large_batches_run_out_of_vectors_first(void)
{
    round_trip(64 * 1024, 10000);
}

static void a_regular_stride_travels_as_one_vector(void)
{
    static unsigned char records[1 << 17];
    rx_batch batch = {.records = records, .capacity = sizeof records};
    rx_layout column;
    CHECK_EQUAL(rx_layout_init(&column, 1), RX_OK);
    rx_layout_add(&column, (rx_vector){0, 800, 8, 10000});
    rx_op op = {.code = RX_GET, .fetches = true, .bytes = 80000, .target.layout = &column};
    rx_walk walk;
    rx_walk_open(&walk, &op, 0);
    CHECK_EQUAL(rx_batch_add_chunk(&batch, &op, &walk, RX_NO_NUMBER), op.bytes);
    CHECK_EQUAL(batch.used, sizeof(rx_record) + sizeof(rx_wire_vector));
}

/* Whatever the buffer held before must not travel in a record's padding. */
static void padding_is_zeroed(void)
{
    uint64_t records[6];
    memset(records, 0xff, sizeof records);
    rx_batch batch = {.records = (unsigned char *)records, .capacity = sizeof records};
    const char zero = 0;
    rx_op op = {.code = RX_PUT, .bytes = 1, .source.address = rx_address(&zero)};
    rx_walk walk;
    rx_walk_open(&walk, &op, 0);
    CHECK(add_flat(&batch, &op) && rx_batch_add_chunk(&batch, &op, &walk, RX_NO_NUMBER) == 1);
    CHECK(batch.used == sizeof records && records[2] == 0 && records[5] == 0);
}

static void a_length_beyond_32_bits_is_never_taken_for_a_short_one(void)
{
    uint64_t records[RX_BATCH_MINIMUM / sizeof(uint64_t)];
    rx_batch batch = {.records = (unsigned char *)records, .capacity = sizeof records};
    rx_op put = {.code = RX_PUT, .bytes = (UINT64_C(1) << 32) + 8}, get = put;
    put.source.address = rx_address(records);
    get.code = RX_GET;
    get.fetches = true;
    CHECK(!add_flat(&batch, &put) && !add_flat(&batch, &get));
    rx_walk walk;
    rx_walk_open(&walk, &get, 0);
    CHECK_EQUAL(rx_batch_add_chunk(&batch, &get, &walk, RX_NO_NUMBER),
                RX_BATCH_MINIMUM - sizeof(rx_record));
}

int main(void)
{
    rx_kernels_init(rx_kernels_best());
    REPEAT(the_smallest_batch_takes_any_operation, 700);
    REPEAT(batches_of_any_size_split_operations_anywhere, 1000);
    REPEAT(large_batches_run_out_of_vectors_first, 150);
    CHECK(numbered_operations > 100);
    RUN(a_regular_stride_travels_as_one_vector);
    RUN(padding_is_zeroed);
    RUN(a_length_beyond_32_bits_is_never_taken_for_a_short_one);
    return passed();
}
