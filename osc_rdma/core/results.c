#include "core/results.h"

#include <stdlib.h>

#include "core/combine.h"

enum {
    FIRST_CAPACITY = 8
};

struct rx_sink {
    size_t holds;
    rx_cursor cursor;
    rx_node nodes[];
};

/* A cursor gets past a node only after all bytes of the vectors up to it. */
static size_t nodes_reached(const rx_layout *layout, uint64_t bytes)
{
    size_t length = 0;
    for (uint64_t passed = 0; passed < bytes && length < layout->length; length++) {
        const rx_node *node = &layout->nodes[length];
        passed += node->body ? 0 : node->vector.block * node->vector.count;
    }
    return length;
}

rx_sink *rx_sink_new(rx_span span, uint64_t bytes)
{
    size_t length = nodes_reached(span.layout, span.skip + bytes);
    rx_sink *sink = malloc(sizeof *sink + length * sizeof(rx_node));
    if (!sink)
        return NULL;
    sink->holds = 1;
    for (size_t i = 0; i < length; i++) {
        sink->nodes[i] = span.layout->nodes[i];
        sink->nodes[i].body = rx_min(sink->nodes[i].body, length - i - 1);
    }
    rx_layout copy = {.nodes = sink->nodes, .length = length};
    span.layout = &copy;
    rx_cursor_open(&sink->cursor, span);
    return sink;
}

void rx_sink_hold(rx_sink *sink)
{
    sink->holds++;
}

void rx_sink_release(rx_sink *sink)
{
    if (sink && --sink->holds == 0)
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
        if (error)
            rx_cursor_skip(&result.sink->cursor, result.bytes);
        else
            rx_unpack(&result.sink->cursor, data, result.bytes);
        rx_sink_release(result.sink);
    } else if (result.address && !error) {
        rx_copy_message(rx_pointer(result.address), data, result.bytes);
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
