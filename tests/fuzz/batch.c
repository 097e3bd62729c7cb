/* Serves arbitrary batches. AddressSanitizer watches the batch, the reply and every byte around
 * the exposed memory; the checks here add what it cannot know. */
#include <sanitizer/asan_interface.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "core/wire/serve.h"
#include "fuzz/input.h"

#define REQUIRE(condition)                                                                         \
    ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), abort()))

enum {
    FILLING = 0x3c,
    LONGEST_REPLY = 1 << 16
};

static unsigned char *arena;
static unsigned char untouched[ARENA_BYTES];
static rx_stripes stripes;
static rx_word counters[3];
static rx_regions regions;
static rx_mutex regions_mutex;

typedef struct {
    rx_exposed memory;
    const fuzz_range *ranges;
    size_t range_count;
    unsigned stalls_left;
} target;

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc, (void)argv;
    arena = mmap(rx_pointer(ARENA_ADDRESS), ARENA_BYTES, PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
    REQUIRE(rx_address(arena) == ARENA_ADDRESS);
    memset(untouched, FILLING, sizeof untouched);
    for (size_t i = 0; i < RX_COUNT_OF(attached); i++) {
        rx_region *region;
        REQUIRE(rx_regions_insert(&regions, ARENA_ADDRESS + attached[i].low,
                                  attached[i].high - attached[i].low, &region) == RX_OK);
    }
    rx_threaded = true; /* so that the regions' mutex is really taken */
    rx_kernels_init(rx_kernels_best());
    return 0;
}

static target expose(fuzz_header header)
{
    target self = {.ranges = &static_window, .range_count = 1};
    self.memory =
        (rx_exposed){ARENA_ADDRESS + static_window.low, static_window.high - static_window.low,
                     NULL, NULL, .stripes = &stripes};
    if (header.dynamic)
        self = (target){{0, 0, &regions, &regions_mutex, .stripes = &stripes},
                        attached,
                        RX_COUNT_OF(attached),
                        0};
    self.memory.counters = counters;
    self.memory.counter_count = RX_COUNT_OF(counters);
    self.stalls_left = header.stalls;

    memcpy(arena, untouched, ARENA_BYTES);
    ASAN_POISON_MEMORY_REGION(arena, ARENA_BYTES);
    for (const fuzz_range *range = self.ranges; range < self.ranges + self.range_count; range++)
        ASAN_UNPOISON_MEMORY_REGION(arena + range->low, range->high - range->low);
    return self;
}

/* The sanitizer can miss a wide or unaligned store at a range's edge. */
static void check_guards(const target *self)
{
    ASAN_UNPOISON_MEMORY_REGION(arena, ARENA_BYTES);
    for (size_t i = 0; i <= self->range_count; i++) {
        uint32_t low = i ? self->ranges[i - 1].high : 0;
        uint32_t high = i < self->range_count ? self->ranges[i].low : ARENA_BYTES;
        REQUIRE(memcmp(arena + low, untouched, high - low) == 0);
    }
    for (size_t i = 0; i < RX_STRIPE_COUNT; i++)
        REQUIRE(!stripes.stripe[i].mutex.held);
    REQUIRE(!regions_mutex.held);
}

/* Touches all that a real handler may take on trust. */
static rx_status control(void *context, const rx_decoded *decoded, bool *stall)
{
    target *self = context;
    const rx_op *op = &decoded->op;
    unsigned kind = decoded->record.kind;
    REQUIRE(kind >= RX_CODE_COUNT && kind < RX_RECORD_LAYOUT);
    if (kind == RX_RECORD_REGIONS)
        memset(rx_pointer(op->sink.address), 0, op->bytes);
    if (kind == RX_RECORD_LOCK && op->bytes)
        memset(rx_pointer(op->sink.address), 0, sizeof(uint64_t));
    if (kind == RX_RECORD_PUSH || kind == RX_RECORD_PULL) {
        uint64_t start = self->memory.base + op->target.address - ARENA_ADDRESS;
        REQUIRE(start < ARENA_BYTES && op->bytes <= ARENA_BYTES - start);
        memset(arena + start, 0, op->bytes);
        memset(rx_pointer(op->sink.address), 0, RX_DIRECT_REPLY);
    }
    *stall = self->stalls_left > 0;
    self->stalls_left -= *stall;
    return RX_OK;
}

/* The reply's length for the records before the first malformed one. A record may name a list that
 * an earlier one has brought. */
static size_t needed_reply(const unsigned char *records, size_t length)
{
    static unsigned char reply[LONGEST_REPLY];
    rx_layout_table *table = NULL;
    rx_batch_reader reader = {records, records + length, reply, reply + sizeof reply, &table};
    rx_decoded decoded;
    size_t needed = 0;
    while (reader.next != reader.end && rx_batch_read(&reader, &decoded) == RX_OK) {
        needed = reader.reply - reply;
        if (decoded.record.kind == RX_RECORD_LAYOUT)
            rx_layout_table_take(&table, decoded.part, rx_pointer(decoded.op.source.address));
    }
    rx_layout_table_delete(table);
    return needed;
}

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size)
{
    fuzz_header header;
    if (size < sizeof header)
        return 0;
    memcpy(&header, input, sizeof header);
    const unsigned char *original = input + sizeof header;
    size_t length = size - sizeof header;
    size_t reply_length = header.exact_reply ? needed_reply(original, length) : header.reply;

    /* Each ends with its allocation, and neither allocation is empty. */
    unsigned char *buffer = malloc(RX_RECORD_ALIGNMENT + header.shift + length);
    unsigned char *reply = malloc(1 + reply_length);
    REQUIRE(buffer && reply);
    unsigned char *records = memcpy(buffer + RX_RECORD_ALIGNMENT + header.shift, original, length);

    target self = expose(header);
    rx_layout_table *table = NULL;
    rx_batch_reader reader = {records, records + length, reply + 1, reply + 1 + reply_length,
                              &table};
    do {
        unsigned stalls_left = self.stalls_left;
        rx_status status = rx_serve(&reader, &self.memory, control, &self);
        REQUIRE(status == RX_OK || status == RX_ERR_RANGE || status == RX_ERR_MALFORMED);
        REQUIRE(reader.next == reader.end || self.stalls_left < stalls_left);
    } while (reader.next != reader.end);

    rx_layout_table_delete(table);
    check_guards(&self);
    REQUIRE(memcmp(records, original, length) == 0);
    free(buffer);
    free(reply);
    return 0;
}
