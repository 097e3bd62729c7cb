/* Where the bytes of coming replies belong, first in, first out. The caller locks it.
 *
 * No address travels back from a target: a reply can only fill what its batch asked for. */
#ifndef RX_CORE_WIRE_RESULTS_H
#define RX_CORE_WIRE_RESULTS_H

#include "core/op.h"

/* A sink that is not contiguous, kept for as long as an operation's replies take. */
typedef struct rx_sink rx_sink;

/* NULL with no memory. */
rx_sink *rx_sink_new(rx_span span, uint64_t bytes);
void rx_sink_release(rx_sink *sink);

typedef struct {
    uint64_t address; /* 0 with a sink, or to drop the bytes */
    uint64_t bytes;
    rx_sink *sink;
    rx_completion *completion;
} rx_result;

/* A ring that grows. All zeros is empty. */
typedef struct {
    rx_result *ring;
    uint32_t capacity, first, count;
} rx_results;

rx_status rx_results_grow(rx_results *results);

/* Makes sure that the next push has room. */
RX_INLINE rx_status rx_results_reserve(rx_results *results)
{
    return results->count < results->capacity ? RX_OK : rx_results_grow(results);
}

void rx_sink_hold(rx_sink *sink);

/* Takes a hold on the result's sink and completion. */
RX_INLINE void rx_results_push(rx_results *results, rx_result result)
{
    RX_ASSERT(results->count < results->capacity);
    if (result.sink)
        rx_sink_hold(result.sink);
    rx_completion_hold(result.completion);
    results->ring[(results->first + results->count++) & (results->capacity - 1)] = result;
}

/* Lengthens the newest result, if these bytes follow it in memory and nobody waits for it alone.
 * Only for bytes of the same reply. */
RX_INLINE bool rx_results_extend(rx_results *results, uint64_t address, uint64_t bytes)
{
    RX_ASSERT(results->count);
    rx_result *newest =
        &results->ring[(results->first + results->count - 1) & (results->capacity - 1)];
    if (newest->address + newest->bytes != address || newest->sink || newest->completion)
        return false;
    newest->bytes += bytes;
    return true;
}

/* Fills the oldest results with a reply. With an error, it finishes them and writes nothing.
 * Refuses a length that does not end with a result. */
rx_status rx_results_deliver(rx_results *results, const void *reply, uint64_t bytes,
                             rx_status error);

/* Finishes all results with an error, and frees the ring. */
void rx_results_clear(rx_results *results, rx_status error);

#endif
