#include "core/serve.h"

bool rx_regions_cover_op(rx_regions *table, const rx_op *op)
{
    if (rx_regions_cover(table, op->low, op->high))
        return true;
    if (!op->target.layout)
        return false;
    rx_cursor cursor;
    rx_cursor_open(&cursor, op->target);
    for (uint64_t left = op->bytes; left;) {
        rx_strip strip = rx_cursor_take(&cursor, left);
        if (!rx_regions_cover_strip(table, strip))
            return false;
        left -= strip.block * strip.count;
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
    rx_apply(&decoded->op, memory->base, memory->stripes);
    return RX_OK;
}

rx_status rx_serve(rx_batch_reader *reader, const rx_exposed *memory, rx_control *control,
                   void *context)
{
    rx_status first = RX_OK;
    rx_decoded decoded;
    while (reader->next != reader->end) {
        rx_batch_reader before = *reader;
        if (rx_batch_read(reader, &decoded)) {
            reader->next = reader->end;
            return RX_ERR_MALFORMED;
        }
        bool stall = false;
        first = rx_first_error(first, serve_record(&decoded, memory, control, context, &stall));
        if (stall) {
            *reader = before;
            return first;
        }
    }
    return reader->reply == reader->reply_end ? first : RX_ERR_MALFORMED;
}
