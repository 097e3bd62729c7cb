#include "core/wire/results.h"

#include <stdlib.h>

#include "core/data/combine.h"
#include "core/data/compiled.h"

enum {
    FIRST_CAPACITY = 8
};

/* Where scattered results go. If the span's layout has marks, its `skip` keeps the position.
 * Otherwise the cursor does. */
struct rx_sink {
    size_t holds;
    rx_span span;
    rx_cursor cursor[];
};

rx_sink *rx_sink_new(rx_span span, uint64_t bytes)
{
    bool walks = !rx_span_is_marked(span);
    rx_sink *sink = malloc(sizeof *sink + (walks ? sizeof(rx_cursor) : 0));
    if (!sink || rx_span_keep(&span, bytes)) {
        free(sink);
        return NULL;
    }
    sink->holds = 1;
    sink->span = span;
    if (walks)
        rx_cursor_open(sink->cursor, span);
    return sink;
}

/* Writes the next bytes of a sink. With no data, it passes over them. */
static void fill(rx_sink *sink, const void *data, uint64_t bytes)
{
    if (!rx_span_is_marked(sink->span) && data)
        rx_unpack(sink->cursor, data, bytes);
    else if (!rx_span_is_marked(sink->span))
        rx_cursor_skip(sink->cursor, bytes);
    else if (data)
        rx_combine_spans(NULL, &sink->span, &(rx_span){rx_address(data), NULL, 0}, bytes);
    rx_span_skip(&sink->span, bytes);
}

void rx_sink_hold(rx_sink *sink)
{
    sink->holds++;
}

void rx_sink_release(rx_sink *sink)
{
    if (!sink || --sink->holds)
        return;
    rx_span_drop(sink->span);
    free(sink);
}

static rx_result *result_at(const rx_results *results, uint32_t index)
{
    return &results->ring[(results->first + index) & (results->capacity - 1)];
}

rx_status rx_results_grow(rx_results *results)
{
    uint32_t capacity = results->capacity ? 2 * results->capacity : FIRST_CAPACITY;
    rx_result *ring = malloc(capacity * sizeof *ring);
    if (!ring)
        return RX_ERR_MEMORY;
    for (uint32_t i = 0; i < results->count; i++)
        ring[i] = *result_at(results, i);
    free(results->ring);
    *results = (rx_results){ring, capacity, 0, results->count};
    return RX_OK;
}

static void finish_oldest(rx_results *results, const void *data, rx_status error)
{
    rx_result result = *result_at(results, 0);
    results->first++;
    results->count--;
    if (result.sink) {
        fill(result.sink, error ? NULL : data, result.bytes);
        rx_sink_release(result.sink);
    } else if (result.address && !error) {
        rx_copy_flat(rx_pointer(result.address), data, result.bytes);
    }
    rx_completion_drop(result.completion, error);
}

rx_status rx_results_deliver(rx_results *results, const void *reply, uint64_t bytes,
                             rx_status error)
{
    for (uint64_t done = 0; done < bytes;) {
        if (!results->count || result_at(results, 0)->bytes > bytes - done)
            return RX_ERR_MALFORMED;
        const void *data = rx_pointer(rx_address(reply) + done);
        done += result_at(results, 0)->bytes;
        finish_oldest(results, data, error);
    }
    return RX_OK;
}

void rx_results_clear(rx_results *results, rx_status error)
{
    for (uint32_t i = 0; i < results->count; i++) {
        rx_sink_release(result_at(results, i)->sink);
        rx_completion_drop(result_at(results, i)->completion, error);
    }
    free(results->ring);
    *results = (rx_results){0};
}
