#include "core/serve.h"

#include "core/order.h"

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

/* Most records are a contiguous put or get, or one element, and sound. This serves such a one with
 * no decoding, and leaves all others untouched. */
RX_INLINE bool serve_plain(rx_batch_reader *reader, const rx_exposed *memory)
{
    rx_record record;
    uint64_t left = (uint64_t)(reader->end - reader->next);
    if (left < sizeof record)
        return false;
    memcpy(&record, reader->next, sizeof record);
    rx_code code = (rx_code)record.kind;
    rx_type type = (rx_type)record.type;
    if (record.vectors || code >= RX_CODE_COUNT || type >= RX_TYPE_COUNT ||
        !rx_meaning_is_sound(code, type, record.fetches) ||
        (rx_code_is_atomic(code) && record.bytes != rx_type_size[type]))
        return false;
    uint64_t length =
        sizeof record + rx_round_up(rx_source_bytes(code, record.bytes), RX_RECORD_ALIGNMENT);
    uint64_t reply = record.fetches ? record.bytes : 0;
    if (length > left || reply > (uint64_t)(reader->reply_end - reader->reply) ||
        !rx_exposed_plainly_holds(memory, record.offset, record.offset + record.bytes) ||
        memory->indirect)
        return false;

    void *target = rx_pointer(memory->base + record.offset), *sink = reply ? reader->reply : NULL;
    const void *source = reader->next + sizeof record;
    if (code == RX_PUT)
        rx_copy_flat(target, source, record.bytes);
    else if (code == RX_GET)
        rx_copy_flat(reader->reply, target, record.bytes);
    else
        rx_apply_guarded(memory->stripes, record.offset, code, type, target, source, sink);
    reader->next += length;
    reader->reply += reply;
    return true;
}

rx_status rx_serve(rx_batch_reader *reader, const rx_exposed *memory, rx_control *control,
                   void *context)
{
    rx_status first = RX_OK;
    rx_decoded decoded;
    while (reader->next != reader->end) {
        RX_ORDER_BEFORE_SERVING();
        if (serve_plain(reader, memory)) {
            RX_ORDER_AFTER_SERVING();
            continue;
        }
        rx_batch_reader before = *reader;
        if (rx_batch_read(reader, &decoded)) {
            reader->next = reader->end;
            return RX_ERR_MALFORMED;
        }
        bool stall = false;
        first = rx_first_error(first, serve_record(&decoded, memory, control, context, &stall));
        RX_ORDER_AFTER_SERVING();
        if (stall) {
            *reader = before;
            return first;
        }
    }
    return reader->reply == reader->reply_end ? first : RX_ERR_MALFORMED;
}
