#include "core/wire/serve.h"

#include "core/threads/order.h"

enum {
    SHORTEST_RUN = 16,
    LONGEST_RUN = 256 /* bounds how long its stripes are held */
};

bool rx_serve_takes_shortcuts = true;

bool rx_regions_cover_op(rx_regions *table, const rx_op *op)
{
    if (rx_regions_cover(table, op->low, op->high))
        return true;
    if (!op->target.layout)
        return false;
    rx_cursor cursor;
    rx_cursor_open(&cursor, op->target);
    for (uint64_t left = op->bytes; left;) {
        rx_vector vector = rx_cursor_take(&cursor, left);
        if (!rx_regions_cover_vector(table, vector))
            return false;
        left -= vector.block * vector.count;
    }
    return true;
}

static void keep_layout(rx_layout_table **table, const rx_decoded *decoded)
{
    const rx_op *op = &decoded->op;
    uint64_t kept =
        table && rx_layout_table_take(table, decoded->part, rx_pointer(op->source.address));
    memcpy(rx_pointer(op->sink.address), &kept, sizeof kept);
}

static rx_status notify(const rx_exposed *memory, uint64_t index)
{
    if (index >= memory->counter_count)
        return RX_ERR_MALFORMED;
    RX_ORDER_AFTER_SERVING();
    atomic_fetch_add(&memory->counters[index], 1);
    return RX_OK;
}

static rx_status serve_record(const rx_decoded *decoded, const rx_exposed *memory,
                              rx_control *control, void *context, bool *stall)
{
    unsigned kind = decoded->record.kind;
    bool data = kind < RX_CODE_COUNT;
    if ((data || kind == RX_RECORD_PUSH || kind == RX_RECORD_PULL) &&
        !rx_exposed_holds(memory, &decoded->op))
        return RX_ERR_RANGE;
    if (!data)
        return control(context, decoded, stall);
    rx_applier *indirect = memory->indirect;
    if (indirect)
        return indirect(&decoded->op, memory);
    rx_apply(&decoded->op, memory->base, memory->stripes);
    return RX_OK;
}

RX_INLINE uint64_t length_of(rx_code code, uint64_t bytes)
{
    return sizeof(rx_record) + rx_round_up(rx_source_bytes(code, bytes), RX_RECORD_ALIGNMENT);
}

/* Whether two records differ only in their offsets and values. */
RX_INLINE bool is_alike(const void *one, const void *other)
{
    return !memcmp(one, other, offsetof(rx_record, offset));
}

/* Serves a contiguous record whose header is valid, if it fits its batch and lies in `range`. */
RX_INLINE bool serve_flat(rx_batch_reader *reader, rx_record record, uint64_t base, rx_range range,
                          rx_stripes *stripes)
{
    rx_code code = (rx_code)record.kind;
    uint64_t length = length_of(code, record.bytes), reply = record.fetches ? record.bytes : 0;
    if (length > (uint64_t)(reader->end - reader->next) ||
        reply > (uint64_t)(reader->reply_end - reader->reply) ||
        !rx_range_holds(range, record.offset, record.offset + record.bytes))
        return false;
    void *target = rx_pointer(base + record.offset), *sink = reader->reply;
    const void *source = reader->next + sizeof record;
    reader->next += length;
    reader->reply += reply;
    if (code == RX_PUT)
        rx_copy_flat(target, source, record.bytes);
    else if (code == RX_GET)
        rx_copy_flat(sink, target, record.bytes);
    else
        rx_apply_guarded(stripes, record.offset, code, (rx_type)record.type, target, source,
                         reply ? sink : NULL);
    return true;
}

/* Serves up to `most` records that are like `model`. It is inlined, so that the commonest headers
 * are constants. */
RX_INLINE void serve_like(rx_batch_reader *reader, rx_record model, uint64_t most, uint64_t base,
                          rx_range range)
{
    rx_batch_reader own = *reader;
    for (; most && (uint64_t)(own.end - own.next) >= sizeof model; most--) {
        rx_record record;
        memcpy(&record, own.next, sizeof record);
        model.offset = record.offset;
        if (!is_alike(&record, &model) || !serve_flat(&own, model, base, range, NULL))
            break;
    }
    *reader = own;
}

/* Programs repeat one kind of small operation. This serves those that follow a sound record and are
 * like it, if they seem many. Accumulates then take their stripes once. */
RX_NOINLINE static void serve_run(rx_batch_reader *reader, rx_record model,
                                  const rx_exposed *memory, rx_range range)
{
    rx_code code = (rx_code)model.kind;
    uint64_t length = length_of(code, model.bytes), base = memory->base;
    if ((uint64_t)(reader->end - reader->next) < SHORTEST_RUN * length ||
        !is_alike(reader->next + (SHORTEST_RUN - 1) * length, &model))
        return;
    const uint32_t word = sizeof(uint64_t);
    uint32_t held = rx_code_is_atomic(code) && memory->stripes
                        ? rx_stripes_enter(memory->stripes, range.low, range.high)
                        : 0;
    if (model.bytes == word && code == RX_PUT)
        serve_like(reader, (rx_record){.kind = RX_PUT, .bytes = word}, LONGEST_RUN, base, range);
    else if (model.bytes == word && code == RX_GET)
        serve_like(reader, (rx_record){.kind = RX_GET, .fetches = true, .bytes = word}, LONGEST_RUN,
                   base, range);
    else if (code == RX_SUM && model.type == RX_DOUBLE && !model.fetches)
        serve_like(reader, (rx_record){.kind = RX_SUM, .type = RX_DOUBLE, .bytes = word},
                   LONGEST_RUN, base, range);
    else
        serve_like(reader, model, LONGEST_RUN, base, range);
    rx_stripes_leave(memory->stripes, held);
}

/* Most records are a contiguous put or get, or one element, and sound. This serves such a one with
 * no decoding, and leaves all others untouched. */
RX_INLINE bool serve_contig(rx_batch_reader *reader, const rx_exposed *memory)
{
    rx_record record;
    if ((uint64_t)(reader->end - reader->next) < sizeof record)
        return false;
    memcpy(&record, reader->next, sizeof record);
    rx_code code = (rx_code)record.kind;
    rx_type type = (rx_type)record.type;
    rx_range range = rx_exposed_contig_range(memory);
    if (record.vectors || code >= RX_CODE_COUNT || type >= RX_TYPE_COUNT ||
        !rx_meaning_is_sound(code, type, record.fetches) ||
        (rx_code_is_atomic(code) && record.bytes != rx_type_size[type]) || memory->indirect ||
        !serve_flat(reader, record, memory->base, range, memory->stripes))
        return false;
    if ((uint64_t)(reader->end - reader->next) >= SHORTEST_RUN * sizeof record &&
        is_alike(reader->next, &record))
        serve_run(reader, record, memory, range);
    return true;
}

rx_status rx_serve(rx_batch_reader *reader, const rx_exposed *memory, rx_control *control,
                   void *context)
{
    rx_status first = RX_OK;
    rx_decoded decoded;
    while (reader->next != reader->end) {
        RX_ORDER_BEFORE_SERVING();
        if (rx_serve_takes_shortcuts && serve_contig(reader, memory)) {
            RX_ORDER_AFTER_SERVING();
            continue;
        }
        rx_batch_reader before = *reader;
        if (rx_batch_read(reader, &decoded)) {
            reader->next = reader->end;
            return RX_ERR_MALFORMED;
        }
        bool stall = false;
        if (decoded.record.kind == RX_RECORD_LAYOUT)
            keep_layout(reader->table, &decoded);
        else if (decoded.record.kind == RX_RECORD_NOTIFY)
            first = first ? first : notify(memory, decoded.record.offset);
        else
            first = rx_first_error(first, serve_record(&decoded, memory, control, context, &stall));
        RX_ORDER_AFTER_SERVING();
        if (stall) {
            *reader = before;
            return first;
        }
    }
    return reader->reply == reader->reply_end ? first : RX_ERR_MALFORMED;
}
