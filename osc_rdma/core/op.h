/* The one description that all ten data calls share on their way down. */
#ifndef RX_CORE_OP_H
#define RX_CORE_OP_H

#include "core/data/kernel.h"
#include "core/data/layout.h"
#include "core/threads/mutex.h"

/* Counts the unfinished chunks of a request. Whoever drops the last one calls `complete`. */
typedef struct rx_completion {
    rx_word count;
    _Atomic rx_status status;
    _Atomic bool explained; /* the user has been told why it failed */
    void (*complete)(struct rx_completion *completion);
} rx_completion;

/* Both accept NULL, for an operation with no request. */
RX_INLINE void rx_completion_hold(rx_completion *completion)
{
    if (completion)
        rx_count(&completion->count, 1);
}

RX_INLINE void rx_completion_drop(rx_completion *completion, rx_status status)
{
    if (!completion)
        return;
    RX_ASSERT(completion->count > 0);
    if (status)
        completion->status = status;
    if (rx_count(&completion->count, -1) == 0)
        completion->complete(completion);
}

/* Marks an operation whose issuer must not wait for another rank. Where a route would, it stops,
 * and returns RX_LATER or RX_MUST_WAIT. */
typedef struct {
    bool in_callback; /* so even a short wait is ruled out */
    uint64_t issued;  /* the bytes before such a stop, in whole elements */
    uint64_t page;    /* the number of its last look-up by message; kept from try to try */
} rx_attempt;

/* Which of its target's counters an operation raises: the index plus 1, or 0 for none. */
typedef uint32_t rx_notifies;

RX_INLINE rx_notifies rx_notifying(int index)
{
    return (uint32_t)index + 1;
}

RX_INLINE uint32_t rx_notified_index(rx_notifies notifies)
{
    RX_ASSERT(notifies);
    return notifies - 1;
}

typedef struct {
    rx_code code;
    rx_type type; /* RX_TYPE_NONE for put and get */
    bool fetches; /* the target's old contents go to `sink` */
    rx_notifies notifies;
    uint64_t bytes;
    rx_span target;     /* addressed from the start of the target's window */
    uint64_t low, high; /* bounds of the target span */
    rx_span source;     /* for RX_CAS, the new value followed by the one to compare with */
    rx_span sink;
    rx_completion *completion;
    rx_attempt *attempt; /* or NULL */
} rx_op;

/* Leaves out the first bytes. The bounds stay. */
RX_INLINE void rx_op_skip(rx_op *op, uint64_t bytes)
{
    op->bytes -= bytes;
    rx_span_skip(&op->target, bytes);
    rx_span_skip(&op->source, op->code == RX_GET || op->code == RX_NO_OP ? 0 : bytes);
    rx_span_skip(&op->sink, op->fetches ? bytes : 0);
}

/* Notes how far an attempt has got if `status` stops it, and returns that. */
RX_INLINE rx_status rx_op_stop(const rx_op *op, uint64_t issued, rx_status status)
{
    if (op->attempt && rx_is_postponed(status))
        op->attempt->issued = issued;
    return status;
}

/* How many bytes of source go with `bytes` of target. */
RX_INLINE uint64_t rx_source_bytes(rx_code code, uint64_t bytes)
{
    if (code == RX_GET || code == RX_NO_OP)
        return 0;
    return code == RX_CAS ? 2 * bytes : bytes;
}

RX_INLINE bool rx_op_is_flat(const rx_op *op)
{
    return !op->target.layout && !op->source.layout && !op->sink.layout;
}

/* An operation part of the way through. */
typedef struct {
    uint64_t left;
    rx_cursor target, source, sink;
} rx_walk;

/* `base` is where the target's window starts. */
RX_INLINE void rx_walk_open(rx_walk *walk, const rx_op *op, uint64_t base)
{
    rx_span target = op->target;
    target.address += base;
    walk->left = op->bytes;
    rx_cursor_open(&walk->target, target);
    rx_cursor_open(&walk->source, op->source);
    rx_cursor_open(&walk->sink, op->sink);
}

#endif
