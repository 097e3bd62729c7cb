/* The encoding of operations for another process to carry out.
 *
 * A batch is a run of records, each a multiple of 8 bytes. A data record is a header, then its
 * vectors or the number of a list unless it is contiguous, then its packed source bytes. It holds
 * whole elements, so a large operation is simply many. The reply to a batch is the fetched bytes
 * of its records, in order and with no framing. Both ends are one build on one architecture. */
#ifndef RX_CORE_WIRE_BATCH_H
#define RX_CORE_WIRE_BATCH_H

#include "core/data/combine.h"
#include "core/op.h"
#include "core/wire/layout_table.h"

/* Record kinds beyond the rx_code values. */
enum {
    /* offset: the holder's kind. With `bytes`, it waits only that many microseconds, and replies
     * with a word that says whether it got the lock. */
    RX_RECORD_LOCK = RX_CODE_COUNT,
    RX_RECORD_UNLOCK, /* offset: the same */
    /* Adds `offset` to the state word at byte `bytes`. With `fetches`, not before the replies so
     * far have left, since the target may then leave MPI. */
    RX_RECORD_SIGNAL,
    RX_RECORD_REGIONS, /* replies `bytes` of the regions around the address `offset` */
    RX_RECORD_PUSH,    /* writes `bytes` at `offset` directly to the origin's memory */
    RX_RECORD_PULL,    /* the same from the origin's memory */
    RX_RECORD_START,   /* holds up what follows until the target has posted once more */
    RX_RECORD_LAYOUT,  /* followed by an rx_layout_part; replies with a word: whether it is kept */
    RX_RECORD_NOTIFY,  /* adds 1 to the notification counter whose index is `offset` */
    RX_RECORD_KINDS
};

typedef struct {
    uint8_t kind;
    uint8_t type;
    uint8_t fetches;
    uint8_t vectors; /* 0: contiguous from `offset`; or RX_RECORD_NUMBERED */
    uint32_t bytes;
    uint64_t offset;
} rx_record;

/* Stands for the vectors: a list of core/wire/layout_table.h, laid out from the record's `offset`.
 */
typedef struct {
    uint64_t number, skip;
} rx_numbered;

/* RX_RECORD_PUSH and RX_RECORD_PULL are followed by the origin's address, and reply with one
 * word, so that their completion has a place among the results. */
enum {
    RX_RECORD_VECTORS = 128,
    RX_RECORD_NUMBERED = 255,
    RX_NO_NUMBER = -1,
    RX_RECORD_ALIGNMENT = 8,
    RX_DIRECT_REPLY = 8,
    RX_BATCH_MINIMUM = 256, /* an empty batch of this size takes part of any operation */
};

/* The records and their reply share the capacity, so that one buffer can hold both. */
typedef struct {
    unsigned char *records;
    uint32_t used, reply, capacity;
} rx_batch;

/* Returns the place for a record of `length` bytes, or NULL if it does not fit. */
RX_INLINE unsigned char *rx_batch_reserve(rx_batch *batch, uint64_t length, uint64_t reply)
{
    if (length + reply > batch->capacity - batch->used - batch->reply)
        return NULL;
    unsigned char *start = batch->records + batch->used;
    batch->used += (uint32_t)length;
    batch->reply += (uint32_t)reply;
    return start;
}

/* Appends a header and room for `payload` bytes. Returns that room, or NULL if it does not fit. */
RX_INLINE void *rx_batch_add(rx_batch *batch, rx_record record, uint64_t payload, uint64_t reply)
{
    uint64_t length = sizeof record + rx_round_up(payload, RX_RECORD_ALIGNMENT);
    unsigned char *start = rx_batch_reserve(batch, length, reply);
    if (!start)
        return NULL;
    memset(start + length - RX_RECORD_ALIGNMENT, 0, RX_RECORD_ALIGNMENT);
    memcpy(start, &record, sizeof record);
    return start + sizeof record;
}

/* These two append all of a flat operation. The first gives NULL unless it fits. */
RX_INLINE unsigned char *rx_batch_reserve_flat(rx_batch *batch, const rx_op *op)
{
    uint64_t payload = rx_round_up(rx_source_bytes(op->code, op->bytes), RX_RECORD_ALIGNMENT);
    return rx_batch_reserve(batch, sizeof(rx_record) + payload, op->fetches ? op->bytes : 0);
}

RX_INLINE void rx_batch_write_flat(unsigned char *room, const rx_op *op)
{
    rx_record record = {op->code,          op->type, op->fetches, 0, (uint32_t)op->bytes,
                        op->target.address};
    uint64_t payload = rx_source_bytes(op->code, op->bytes);
    unsigned char *data = room + sizeof record;
    if (payload % RX_RECORD_ALIGNMENT)
        memset(data + rx_round_down(payload, RX_RECORD_ALIGNMENT), 0, RX_RECORD_ALIGNMENT);
    memcpy(room, &record, sizeof record);
    if (payload)
        rx_copy_flat(data, rx_pointer(op->source.address), payload);
}

/* Appends one record with as much of the operation as fits, and returns its bytes: 0 if the batch
 * is full. The walk was opened at base 0, and its sink is left alone. `number` is that of the
 * target's layout, or RX_NO_NUMBER, and the same for all of a walk. */
uint64_t rx_batch_add_chunk(rx_batch *batch, const rx_op *op, rx_walk *walk, int number);

/* Appends as much of a list as fits, from the part's `first` node on. Returns how many nodes. */
uint32_t rx_batch_add_layout(rx_batch *batch, const rx_layout *list, rx_layout_part part);

typedef struct {
    const unsigned char *next, *end;
    unsigned char *reply, *reply_end;
    rx_layout_table **table; /* where the reader's own end has it; NULL to keep no list */
} rx_batch_reader;

/* Whether a data record's code, type and direction go together. */
RX_INLINE bool rx_meaning_is_sound(rx_code code, rx_type type, bool fetches)
{
    if (!rx_code_is_atomic(code))
        return type == RX_TYPE_NONE && fetches == (code == RX_GET);
    return rx_code_accepts(code, type) && (fetches || (code != RX_NO_OP && code != RX_CAS));
}

/* A decoded record. `op` is whole for data records, with source and sink in the batch and its
 * reply. For the others it gives the place of their reply, and as source the origin's address or
 * the vectors of a part. */
typedef struct {
    rx_record record;
    rx_op op;
    rx_layout_part part;
    rx_layout layout;
    rx_node nodes[RX_RECORD_VECTORS];
} rx_decoded;

/* Checks everything but whether the offsets are in the window. Reads each field once, so the
 * batch may lie in shared memory. */
rx_status rx_batch_read(rx_batch_reader *reader, rx_decoded *decoded);

#endif
