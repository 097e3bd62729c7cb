/* The shortcut for an operation on one word, when its peer has an open batch with room. */
#ifndef RX_ROUTE_BATCH_APPEND_H
#define RX_ROUTE_BATCH_APPEND_H

#include "route/batch/channel.h"
#include "route/busy.h"

/* Not a compare-and-swap. `sink` is NULL unless it fetches. */
typedef struct {
    rx_code code;
    rx_type type;
    uint32_t bytes;
    uint64_t offset;
    const void *source;
    void *sink;
} rx_word_op;

RX_INLINE bool rx_is_word(uint64_t bytes)
{
    return bytes == sizeof(uint64_t) || bytes == sizeof(uint32_t);
}

/* Under the mutex. The record is written last: on a processor that does not let loads pass a store
 * whose address is unknown, whatever followed it would wait. */
RX_INLINE bool rx_channel_append(rx_channel *channel, rx_word_op op)
{
    bool fetches = op.sink != NULL, sends = rx_source_bytes(op.code, op.bytes);
    bool fetched_before = channel->batch.reply;
    uint64_t value = 0, sink = rx_address(op.sink);
    if (sends && op.bytes == sizeof(uint64_t))
        memcpy(&value, op.source, sizeof(uint64_t));
    else if (sends)
        memcpy(&value, op.source, sizeof(uint32_t));
    if (fetches && channel->results.count == channel->results.capacity)
        return false;
    rx_record record = {op.code, op.type, fetches, 0, op.bytes, op.offset};
    unsigned char *room = rx_batch_reserve(
        &channel->batch, sizeof record + (sends ? sizeof value : 0), fetches ? op.bytes : 0);
    if (!room)
        return false;
    rx_channel_account(channel, op.code, fetches);
    if (fetches && !(fetched_before && rx_results_extend(&channel->results, sink, op.bytes)))
        rx_results_push(&channel->results, (rx_result){sink, op.bytes, NULL, NULL});
    memcpy(room, &record, sizeof record);
    if (sends)
        memcpy(room + sizeof record, &value, sizeof value);
    return true;
}

/* Returns false if the operation has to be submitted in the usual way. */
RX_INLINE bool rx_route_append(rx_peer *peer, rx_word_op op)
{
    rx_channel *channel = rx_link_of(peer)->batches;
    if (!channel || rx_peer_is_idle(peer) || !rx_backlog_is_empty(peer))
        return false;
    rx_mutex_enter(&channel->mutex);
    bool added = rx_channel_append(channel, op);
    rx_mutex_leave(&channel->mutex);
    if (RX_UNLIKELY(rx_threaded) && added) /* another thread may just have found the peer idle */
        rx_busy_mark(peer);
    return added;
}

#endif
