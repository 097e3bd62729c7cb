/* Blind changes seldom make a record whose lengths agree. So some mutations append a well-formed
 * one near an edge of the exposed memory, which libFuzzer's own mutations then bend. */
#include <stdlib.h>

#include "core/wire/batch.h"
#include "fuzz/input.h"

enum {
    MOST_VECTORS = 4
};

size_t LLVMFuzzerMutate(uint8_t *input, size_t size, size_t capacity);

static uint32_t below(unsigned *seed, uint32_t limit)
{
    return (uint32_t)rand_r(seed) % limit;
}

/* The offset of `bytes` that start or end within two bytes of an edge. */
static uint64_t near_an_edge(unsigned *seed, bool dynamic, uint64_t bytes)
{
    fuzz_range range = dynamic ? attached[below(seed, RX_COUNT_OF(attached))] : static_window;
    uint64_t place = (below(seed, 2) ? range.low : range.high - bytes) + below(seed, 5) - 2;
    return dynamic ? ARENA_ADDRESS + place : place - static_window.low;
}

static rx_wire_vector draw_vector(unsigned *seed, bool dynamic, uint32_t element_size)
{
    uint32_t block = element_size * (1 + below(seed, 4)), count = 1 + below(seed, 3);
    int64_t stride = below(seed, block + 20), travel = (count - 1) * stride;
    uint64_t low = near_an_edge(seed, dynamic, travel + block);
    bool backward = below(seed, 2);
    return (rx_wire_vector){backward ? low + travel : low, backward ? -stride : stride, block,
                            count};
}

static rx_record draw_header(unsigned *seed)
{
    rx_record record = {.kind = below(seed, RX_RECORD_LAYOUT + 1)};
    record.kind = record.kind == RX_RECORD_LAYOUT ? RX_RECORD_NOTIFY : record.kind;
    rx_code code = (rx_code)record.kind;
    bool data = record.kind < RX_CODE_COUNT, atomic = data && rx_code_is_atomic(code);
    while (atomic && !rx_code_accepts(code, (rx_type)record.type))
        record.type = below(seed, RX_TYPE_COUNT);
    record.fetches = code == RX_GET || code == RX_NO_OP || code == RX_CAS;
    record.fetches |= atomic && below(seed, 2);
    record.vectors = data && code != RX_CAS && below(seed, 2) ? 1 + below(seed, MOST_VECTORS) : 0;
    return record;
}

/* Moves a record's vectors into a list, which goes first, in two parts. The record then names it.
 */
static rx_numbered append_list(unsigned *seed, rx_batch *batch, rx_record *record,
                               const rx_wire_vector *vectors)
{
    rx_layout_part part = {7, below(seed, RX_TABLE_LAYOUTS), 0, 0, record->vectors};
    for (; part.first < part.total; part.first += part.count) {
        part.count = part.first ? part.total - part.first : 1 + below(seed, part.total);
        size_t bytes = part.count * sizeof *vectors;
        unsigned char *room =
            rx_batch_add(batch, (rx_record){.kind = RX_RECORD_LAYOUT}, sizeof part + bytes, 0);
        if (!room)
            break;
        memcpy(room, &part, sizeof part);
        memcpy(room + sizeof part, vectors + part.first, bytes);
    }
    uint32_t size = rx_type_size[record->type], skip = size * below(seed, record->bytes / size);
    record->vectors = RX_RECORD_NUMBERED;
    record->bytes -= skip;
    return (rx_numbered){part.number, skip};
}

static void append_record(unsigned *seed, bool dynamic, rx_batch *batch)
{
    rx_record record = draw_header(seed);
    rx_wire_vector vectors[MOST_VECTORS];
    uint32_t size = rx_type_size[record.type];
    for (unsigned i = 0; i < record.vectors; i++) {
        vectors[i] = draw_vector(seed, dynamic, size);
        record.bytes += vectors[i].block * vectors[i].count;
    }
    if (record.vectors > 1 && !below(seed, 3)) { /* the first becomes a loop around the others */
        record.bytes -= vectors[0].block * vectors[0].count;
        record.bytes *= vectors[0].count;
        vectors[0].block = 0;
    }
    if (!record.vectors) {
        record.bytes = size * (record.kind == RX_CAS || below(seed, 2) ? 1 : 1 + below(seed, 70));
        record.offset = near_an_edge(seed, dynamic, record.bytes);
    }

    size_t vector_bytes = record.vectors * sizeof vectors[0];
    if (record.vectors && below(seed, 2)) {
        rx_numbered list = append_list(seed, batch, &record, vectors);
        memcpy(vectors, &list, vector_bytes = sizeof list);
    }
    size_t source = record.kind >= RX_RECORD_PUSH ? sizeof(uint64_t) : 0;
    if (record.kind < RX_CODE_COUNT)
        source = rx_source_bytes((rx_code)record.kind, record.bytes);
    unsigned char *room = rx_batch_add(batch, record, vector_bytes + source, 0);
    if (!room)
        return;
    memcpy(room, vectors, vector_bytes);
    for (size_t i = 0; i < source; i++)
        room[vector_bytes + i] = below(seed, 256);
}

size_t LLVMFuzzerCustomMutator(uint8_t *input, size_t size, size_t capacity, unsigned seed)
{
    fuzz_header header = {.dynamic = below(&seed, 2), .exact_reply = true};
    if (capacity < sizeof header || below(&seed, 4))
        return LLVMFuzzerMutate(input, size, capacity);
    if (size < sizeof header || size > capacity || below(&seed, 2)) {
        memcpy(input, &header, sizeof header);
        size = sizeof header;
    }
    memcpy(&header, input, sizeof header);
    rx_batch batch = {.records = input + sizeof header,
                      .used = size - sizeof header,
                      .capacity = capacity - sizeof header};
    append_record(&seed, header.dynamic, &batch);
    return sizeof header + batch.used;
}
