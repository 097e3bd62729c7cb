/* Puts numbered messages back in order, since a BTL promises none.
 *
 * The consumer runs on one thread at a time and with no lock held, so it may send, and a message
 * that arrives meanwhile, even from inside the consumer, is queued and not lost. */
#ifndef RX_CORE_WIRE_STREAM_H
#define RX_CORE_WIRE_STREAM_H

#include "core/threads/mutex.h"

/* Returns false to stall the stream: the same message is then offered again on resuming. */
typedef bool rx_consumer(void *context, const void *message, size_t length);

/* Zeros but for `consume` and `context` is a stream that expects number 0. */
typedef struct {
    rx_consumer *consume;
    void *context;
    rx_mutex mutex;
    bool busy, stalled;
    uint32_t expected;
    struct rx_parked *first, *last;
} rx_stream;

/* Refuses a number that was seen before. */
rx_status rx_stream_push(rx_stream *stream, uint32_t number, const void *message, size_t length);

/* Tries a stalled stream again, and returns whether it now runs. */
bool rx_stream_resume(rx_stream *stream);

void rx_stream_clear(rx_stream *stream);

/* Numbers wrap, so they are compared by distance. */
RX_INLINE bool rx_reached(uint32_t number, uint32_t goal)
{
    return (int32_t)(number - goal) >= 0;
}

#endif
