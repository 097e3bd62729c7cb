#include "core/wire/batch.h"

/* Offsets stay below this, so that sums of a few cannot wrap. */
#define OFFSET_LIMIT (UINT64_C(1) << 62)

/* A pair's value and index may lie in two runs. */
enum {
    VECTORS_PER_PAIR = 2
};

/* Fewer repeats of a loop are not worth a record of their own. */
enum {
    FEWEST_REPEATS = 4
};

/* The most bytes of whole elements that fit in the batch beside `overhead` bytes of headers. */
static uint64_t room_for(const rx_batch *batch, const rx_op *op, uint64_t overhead)
{
    uint32_t space = batch->capacity - batch->used - batch->reply;
    if (space < overhead)
        return 0;
    uint32_t copies = (uint32_t)rx_source_bytes(op->code, 1) + op->fetches;
    uint64_t room = space - overhead;
    room = rx_round_down(copies > 1 ? room / copies : room, RX_RECORD_ALIGNMENT);
    uint64_t size = rx_type_size[op->type];
    return size & (size - 1) ? room - room % size : rx_round_down(room, size);
}

/* Pairs get their bytes fixed beforehand, with room for the worst case, so that the vectors cannot
 * run out in the middle of one. */
static uint64_t pair_limit(const rx_batch *batch, const rx_op *op)
{
    uint64_t size = rx_type_size[op->type], space = batch->capacity - batch->used - batch->reply;
    uint64_t each = 2 * size + VECTORS_PER_PAIR * sizeof(rx_wire_vector);
    uint64_t fixed = sizeof(rx_record) + RX_RECORD_ALIGNMENT;
    uint64_t pairs =
        rx_min(space < fixed ? 0 : (space - fixed) / each, RX_RECORD_VECTORS / VECTORS_PER_PAIR);
    return pairs * size;
}

RX_INLINE void add_vector(rx_batch *batch, rx_record *record, rx_vector vector)
{
    rx_wire_vector wire = {vector.start, vector.stride, vector.block, vector.count};
    memcpy(batch->records + batch->used + sizeof *record + record->vectors++ * sizeof wire, &wire,
           sizeof wire);
}

/* How many repeats a record of its own could take of a loop that starts here; 0 if too few. */
static uint64_t repeats_for_record(const rx_batch *batch, const rx_op *op, rx_cursor *target,
                                   uint64_t left)
{
    if (target->rest.count)
        return 0;
    rx_cursor_find_vector(target);
    if (rx_cursor_repeats_ahead(target, left) < FEWEST_REPEATS)
        return 0;
    size_t vectors = 1 + target->next[-1].body;
    uint64_t room = room_for(batch, op, sizeof(rx_record) + vectors * sizeof(rx_wire_vector));
    uint64_t repeats = rx_cursor_repeats_ahead(target, rx_min(left, room));
    return vectors <= RX_RECORD_VECTORS && repeats >= FEWEST_REPEATS ? repeats : 0;
}

static uint64_t add_loop(rx_batch *batch, rx_cursor *target, uint64_t repeats, rx_record *record)
{
    rx_vector loop = target->next[-1].vector;
    add_vector(batch, record, (rx_vector){0, loop.stride, 0, repeats});
    for (const rx_node *node = target->next; node != target->end; node++) {
        rx_vector inner = node->vector;
        inner.start += target->shift;
        add_vector(batch, record, inner);
    }
    rx_cursor_pass_repeats(target, repeats);
    return repeats * loop.block;
}

/* Between two vectors: adds those that follow and fit whole, to a record that has `bytes` of at
 * most `left`. Returns its bytes then. */
static uint64_t add_whole_vectors(rx_batch *batch, const rx_op *op, rx_cursor *target,
                                  rx_record *record, uint64_t bytes, uint64_t left)
{
    uint64_t copies = rx_source_bytes(op->code, 1) + op->fetches, shift = target->shift;
    uint64_t space = batch->capacity - batch->used - batch->reply;
    uint64_t fixed = sizeof *record + sizeof(rx_wire_vector) + RX_RECORD_ALIGNMENT;
    const rx_node *node = target->next, *end = target->end;
    rx_batch own = *batch;
    rx_record header = *record;
    for (; node != end && bytes < left && !node->body && header.vectors < RX_RECORD_VECTORS;
         node++) {
        rx_vector vector = node->vector;
        uint64_t more = bytes + vector.block * vector.count;
        if (more > left || more > space ||
            fixed + header.vectors * sizeof(rx_wire_vector) + more * copies > space)
            break;
        vector.start += shift;
        add_vector(&own, &header, vector);
        bytes = more;
    }
    target->next = node;
    record->vectors = header.vectors;
    return bytes;
}

/* Writes the vectors of the next record in their place, and returns their bytes. */
static uint64_t add_vectors(rx_batch *batch, const rx_op *op, rx_walk *walk, rx_record *record)
{
    bool pairs = rx_type_is_pair(op->type);
    uint64_t bytes = 0, limit = pairs ? rx_min(walk->left, pair_limit(batch, op)) : walk->left;
    while (record->vectors < RX_RECORD_VECTORS) {
        uint64_t offset = sizeof *record + record->vectors * sizeof(rx_wire_vector);
        if (!pairs)
            limit = rx_min(limit, room_for(batch, op, offset + sizeof(rx_wire_vector)));
        if (limit <= bytes)
            break;
        uint64_t repeats =
            pairs ? 0 : repeats_for_record(batch, op, &walk->target, walk->left - bytes);
        if (repeats)
            return bytes ? bytes : add_loop(batch, &walk->target, repeats, record);
        uint64_t before = bytes;
        if (!pairs && !walk->target.rest.count)
            bytes = add_whole_vectors(batch, op, &walk->target, record, bytes, walk->left);
        if (bytes > before)
            continue;
        rx_vector vector = rx_cursor_take(&walk->target, limit - bytes);
        add_vector(batch, record, vector);
        bytes += vector.block * vector.count;
    }
    return bytes;
}

/* A record of a numbered list ends at a multiple of this many bytes, so that the next one can start
 * within the list's table of offsets. */
enum {
    WHOLE_UNITS = 16
};

static uint64_t add_number(rx_batch *batch, const rx_op *op, uint64_t left, rx_numbered list)
{
    uint64_t room = room_for(batch, op, sizeof(rx_record) + sizeof list);
    if (!rx_type_is_pair(op->type))
        room = rx_round_down(room, WHOLE_UNITS);
    if (room)
        memcpy(batch->records + batch->used + sizeof(rx_record), &list, sizeof list);
    return rx_min(left, room);
}

static void pack_source(void *packed, const rx_op *op, rx_walk *walk, uint64_t bytes)
{
    rx_span source = op->source;
    source.skip += op->bytes - walk->left;
    if (rx_span_is_marked(source))
        rx_combine_spans(NULL, &(rx_span){rx_address(packed), NULL, 0}, &source, bytes);
    else
        rx_pack(packed, &walk->source, bytes);
}

uint64_t rx_batch_add_chunk(rx_batch *batch, const rx_op *op, rx_walk *walk, int number)
{
    rx_record record = {op->code, op->type, op->fetches, 0, 0, 0};
    uint64_t vectors = 0;
    if (number != RX_NO_NUMBER) {
        rx_numbered list = {(uint64_t)number, op->target.skip + op->bytes - walk->left};
        record.bytes = (uint32_t)add_number(batch, op, walk->left, list);
        record.vectors = RX_RECORD_NUMBERED;
        record.offset = op->target.address;
        vectors = sizeof list;
    } else if (op->target.layout) {
        record.bytes = (uint32_t)add_vectors(batch, op, walk, &record);
        vectors = record.vectors * sizeof(rx_wire_vector);
    } else {
        record.bytes = (uint32_t)rx_min(walk->left, room_for(batch, op, sizeof record));
        if (record.bytes)
            record.offset = rx_cursor_take(&walk->target, record.bytes).start;
    }
    if (!record.bytes)
        return 0;
    uint64_t source = rx_source_bytes(op->code, record.bytes);
    unsigned char *start = batch->records + batch->used;
    uint64_t length = sizeof record + vectors + rx_round_up(source, RX_RECORD_ALIGNMENT);
    memcpy(start, &record, sizeof record);
    if (source) {
        memset(start + length - RX_RECORD_ALIGNMENT, 0, RX_RECORD_ALIGNMENT);
        pack_source(start + sizeof record + vectors, op, walk, source);
    }
    batch->used += (uint32_t)length;
    batch->reply += op->fetches ? record.bytes : 0;
    walk->left -= record.bytes;
    return record.bytes;
}

uint32_t rx_batch_add_layout(rx_batch *batch, const rx_layout *list, rx_layout_part part)
{
    const uint64_t fixed = sizeof(rx_record) + sizeof part + sizeof(uint64_t);
    uint64_t space = batch->capacity - batch->used - batch->reply;
    if (space < fixed + sizeof(rx_wire_vector))
        return 0;
    part.total = (uint32_t)list->length;
    part.count =
        (uint32_t)rx_min(part.total - part.first, (space - fixed) / sizeof(rx_wire_vector));
    unsigned char *room =
        rx_batch_add(batch, (rx_record){.kind = RX_RECORD_LAYOUT},
                     sizeof part + part.count * sizeof(rx_wire_vector), sizeof(uint64_t));
    memcpy(room, &part, sizeof part);
    for (uint32_t i = 0; i < part.count; i++) {
        rx_node node = list->nodes[part.first + i];
        rx_wire_vector wire = {node.vector.start, node.vector.stride,
                               node.body ? 0 : node.vector.block, node.vector.count};
        memcpy(room + sizeof part + i * sizeof wire, &wire, sizeof wire);
    }
    return part.count;
}

/* This and the next take bytes of the batch or of its reply, and give their address. They give 0 if
 * too few are left. */
RX_INLINE uint64_t take_input(rx_batch_reader *reader, uint64_t bytes)
{
    const unsigned char *start = reader->next;
    bytes = rx_round_up(bytes, RX_RECORD_ALIGNMENT);
    if (bytes > (uint64_t)(reader->end - start))
        return 0;
    reader->next += bytes;
    return rx_address(start);
}

RX_INLINE uint64_t take_reply(rx_batch_reader *reader, uint64_t bytes)
{
    unsigned char *start = reader->reply;
    if (bytes > (uint64_t)(reader->reply_end - start))
        return 0;
    reader->reply += bytes;
    return rx_address(start);
}

static bool vector_is_sound(rx_vector vector)
{
    uint64_t step = rx_vector_step(vector), reach;
    return vector.block && vector.count && vector.start < OFFSET_LIMIT &&
           !__builtin_mul_overflow(vector.count - 1, step, &reach) && reach < OFFSET_LIMIT &&
           (vector.stride >= 0 || reach <= vector.start);
}

/* Makes the first node the loop around the others, which have `bytes` and the operation's bounds.
 */
static bool close_loop(rx_decoded *decoded, uint64_t bytes)
{
    rx_op *op = &decoded->op;
    rx_vector loop = decoded->nodes[0].vector;
    rx_vector repeats = {op->low, loop.stride, op->high - op->low, loop.count};
    if (!bytes || !vector_is_sound(repeats) || bytes * loop.count != op->bytes)
        return false;
    op->low = rx_vector_low(repeats);
    op->high = rx_vector_high(repeats);
    decoded->nodes[0] = (rx_node){{0, loop.stride, bytes, loop.count}, decoded->layout.length - 1};
    return true;
}

static bool read_vectors(rx_batch_reader *reader, rx_decoded *decoded)
{
    rx_op *op = &decoded->op;
    size_t count = decoded->record.vectors;
    const rx_wire_vector *vectors = rx_pointer(take_input(reader, count * sizeof *vectors));
    if (!vectors || count > RX_RECORD_VECTORS || op->code == RX_CAS)
        return false;

    uint64_t left = op->bytes, uneven = 0;
    op->low = UINT64_MAX;
    op->high = 0;
    for (size_t i = 0; i < count; i++) {
        rx_vector vector = rx_wire_vector_at(vectors, i);
        decoded->nodes[i] = (rx_node){vector, 0};
        if (i == 0 && !vector.block)
            continue;
        if (!vector_is_sound(vector) || vector.block * vector.count > left)
            return false;
        left -= vector.block * vector.count;
        uneven |= vector.block;
        op->low = rx_min(op->low, rx_vector_low(vector));
        op->high = rx_max(op->high, rx_vector_high(vector));
    }
    decoded->layout.nodes = decoded->nodes;
    decoded->layout.length = count;
    decoded->layout.compiled = NULL;
    op->target = (rx_span){0, &decoded->layout, 0};
    bool whole = decoded->nodes[0].vector.block ? left == 0 : close_loop(decoded, op->bytes - left);
    return whole && (rx_type_is_pair(op->type) || !(uneven & (rx_type_size[op->type] - 1U)));
}

/* Reads a record that names a list by its number. The operation gets the bounds of the whole
 * list. */
static bool read_number(rx_batch_reader *reader, rx_op *op)
{
    rx_numbered named;
    const void *place = rx_pointer(take_input(reader, sizeof named));
    if (!place || !reader->table || !*reader->table || op->code == RX_CAS)
        return false;
    memcpy(&named, place, sizeof named);
    const rx_compiled *list =
        named.number < RX_TABLE_LAYOUTS ? (*reader->table)->lists[named.number] : NULL;
    int64_t low, high;
    if (!list || named.skip > list->bytes || op->bytes > list->bytes - named.skip ||
        __builtin_add_overflow((int64_t)op->target.address, list->low, &low) ||
        __builtin_add_overflow((int64_t)op->target.address, list->high, &high) || low < 0)
        return false;
    op->low = (uint64_t)low;
    op->high = (uint64_t)high;
    op->target = (rx_span){op->target.address, &list->layout, named.skip};
    return rx_type_is_pair(op->type) ||
           !((list->blocks | named.skip) & (rx_type_size[op->type] - 1U));
}

static bool read_part(rx_batch_reader *reader, rx_decoded *decoded)
{
    rx_op *op = &decoded->op;
    const void *part = rx_pointer(take_input(reader, sizeof decoded->part));
    if (!part)
        return false;
    memcpy(&decoded->part, part, sizeof decoded->part);
    op->source.address = take_input(reader, decoded->part.count * sizeof(rx_wire_vector));
    op->sink.address = take_reply(reader, sizeof(uint64_t));
    if (op->sink.address)
        memset(rx_pointer(op->sink.address), 0, sizeof(uint64_t));
    return op->source.address && op->sink.address;
}

static bool size_is_sound(const rx_op *op)
{
    uint32_t size = rx_type_size[op->type];
    return op->bytes == size ||
           (op->code != RX_CAS && op->bytes && (uint32_t)op->bytes % size == 0);
}

static bool read_data(rx_batch_reader *reader, rx_decoded *decoded)
{
    rx_op *op = &decoded->op;
    op->code = (rx_code)decoded->record.kind;
    op->type = (rx_type)decoded->record.type;
    op->fetches = decoded->record.fetches;
    if (op->type >= RX_TYPE_COUNT || !rx_meaning_is_sound(op->code, op->type, op->fetches) ||
        !size_is_sound(op))
        return false;
    if (decoded->record.vectors == RX_RECORD_NUMBERED
            ? !read_number(reader, op)
            : decoded->record.vectors && !read_vectors(reader, decoded))
        return false;
    op->source.address = take_input(reader, rx_source_bytes(op->code, op->bytes));
    if (op->fetches)
        op->sink.address = take_reply(reader, op->bytes);
    return op->source.address && (op->sink.address || !op->fetches);
}

static bool read_control(rx_batch_reader *reader, rx_decoded *decoded)
{
    rx_op *op = &decoded->op;
    switch (decoded->record.kind) {
    case RX_RECORD_LOCK:
        op->sink.address = take_reply(reader, op->bytes ? sizeof(uint64_t) : 0);
        return op->sink.address || !op->bytes;
    case RX_RECORD_LAYOUT:
        return read_part(reader, decoded);
    case RX_RECORD_REGIONS:
        op->sink.address = take_reply(reader, op->bytes);
        return op->sink.address != 0;
    case RX_RECORD_PUSH:
    case RX_RECORD_PULL: {
        const void *address = rx_pointer(take_input(reader, sizeof op->source.address));
        op->sink.address = take_reply(reader, RX_DIRECT_REPLY);
        if (!address || !op->sink.address || !op->bytes)
            return false;
        memcpy(&op->source.address, address, sizeof op->source.address);
        memset(rx_pointer(op->sink.address), 0, RX_DIRECT_REPLY);
        return true;
    }
    default:
        return decoded->record.kind < RX_RECORD_KINDS;
    }
}

rx_status rx_batch_read(rx_batch_reader *reader, rx_decoded *decoded)
{
    rx_record *record = &decoded->record;
    const void *header = rx_pointer(take_input(reader, sizeof *record));
    if (!header)
        return RX_ERR_MALFORMED;
    memcpy(record, header, sizeof *record);

    rx_op *op = &decoded->op;
    op->bytes = record->bytes;
    op->low = record->offset;
    op->high = record->offset + record->bytes;
    op->target = (rx_span){record->offset, NULL, 0};
    op->source = op->sink = (rx_span){0, NULL, 0};
    op->completion = NULL;
    op->attempt = NULL;
    bool sound =
        record->kind < RX_CODE_COUNT ? read_data(reader, decoded) : read_control(reader, decoded);
    return sound ? RX_OK : RX_ERR_MALFORMED;
}
