/* The shortcuts for data calls. One with a dense type on all sides is carried out on
 * mapped memory, or joins a batch that is open. A put or get of mapped memory may also have a kept
 * layout. Each declines whatever it is not sure of, errors included. They touch buffers with the
 * CPU, so a window that may see device memory takes none. */
#ifndef RX_API_SHORTCUTS_H
#define RX_API_SHORTCUTS_H

#include "epoch/state.h"
#include "host/kept_layouts.h"
#include "host/request.h"
#include "route/batch/channel.h"
#include "route/regions.h"
#include "window/call.h"

/* From this size on, a route may have a better way than the batch. */
enum {
    RX_MOST_JOINED_BYTES = 1023
};

/* A compare-and-swap carries its two values as one source. */
typedef struct {
    unsigned char bytes[2 * RX_LARGEST_ELEMENT];
} rx_swap_values;

RX_INLINE bool rx_buffers_are_alike(rx_buffer one, rx_buffer other)
{
    return one.type == other.type && one.count == other.count;
}

/* Gives 0 unless the type is committed, dense and starts at its address, and the count is sound. */
RX_INLINE uint64_t rx_dense_bytes(rx_buffer buffer)
{
    const unsigned dense =
        OPAL_DATATYPE_FLAG_COMMITTED | OPAL_DATATYPE_FLAG_CONTIGUOUS | OPAL_DATATYPE_FLAG_NO_GAPS;
    const opal_datatype_t *type = &buffer.type->super;
    uint64_t oddities = ((uint64_t)buffer.count | type->size) >> 31 | (uint64_t)type->true_lb;
    return (type->flags & dense) == dense && !oddities ? (uint64_t)buffer.count * type->size : 0;
}

/* The bytes of a call that has the same dense type and count on all sides, and valid arguments.
 * Otherwise 0. */
RX_INLINE uint64_t rx_contig_bytes(const rx_call *call, const rx_op *op)
{
    const rx_buffer target = call->target;
    if ((rx_source_bytes(op->code, 1) && !rx_buffers_are_alike(call->origin, target)) ||
        (op->fetches && !rx_buffers_are_alike(call->result, target)) ||
        (uint64_t)target.count >> 56)
        return 0;
    if (!rx_call_accumulates(call))
        return rx_dense_bytes(target);
    if (op->code == RX_CAS && !rx_type_is_integer(op->type))
        return 0;
    return !rx_type_is_pair(op->type) && rx_code_accepts(op->code, op->type)
               ? (uint64_t)target.count * rx_type_size[op->type]
               : 0;
}

/* Makes the operation of a contiguous call, except for its place. It has no bytes if the call is
 * not one. The type of a single element may be NULL, since Open MPI does not check it. */
RX_INLINE rx_op rx_contig_op(const rx_call *call, rx_swap_values *values)
{
    rx_op op = {.code = rx_call_code(call),
                .fetches = rx_call_fetches(call),
                .source.address = call->origin.address,
                .sink.address = call->result.address};
    if (rx_call_has_one_element(call) && !call->target.type)
        return op;
    op.type = rx_call_accumulates(call) ? rx_known_type(call->target.type) : RX_TYPE_NONE;
    op.bytes = rx_contig_bytes(call, &op);
    if (call->action == RX_DO_COMPARE_AND_SWAP && op.bytes) {
        rx_copy_flat(values->bytes, rx_pointer(op.source.address), op.bytes);
        rx_copy_flat(values->bytes + op.bytes, call->compare, op.bytes);
        op.source.address = rx_address(values->bytes);
    }
    return op;
}

RX_INLINE bool rx_place_within(const rx_peer *peer, const rx_call *call, const rx_word *limit,
                               rx_op *op)
{
    return rx_peer_locate(peer, call->target.address, 0, op->bytes,
                          atomic_load_explicit(limit, memory_order_acquire), &op->target.address);
}

RX_INLINE bool rx_run_mapped(rx_peer *peer, const rx_call *call, rx_op op)
{
    const rx_target *target = rx_target_of(peer);
    bool updates = rx_call_accumulates(call);
    if (!rx_place_within(peer, call, updates ? &target->direct_update_size : &target->direct_size,
                         &op) ||
        rx_peer_must_look_up(peer, op.bytes))
        return false;
    rx_peer_count(peer, op.bytes);
    if (call->request)
        rx_request_done(call->request);
    rx_apply_flat(&op, peer->base, peer->stripes);
    /* A rank may poll a word in this way, with no flush that would serve its peers. */
    if (op.fetches && (updates || call->request))
        rx_peer_tick(peer, op.code);
    return true;
}

/* A put or get of mapped memory through a kept layout. The other side must have the same layout, or
 * be dense. */
RX_INLINE bool rx_copy_kept(rx_peer *peer, const rx_call *call)
{
    bool gets = rx_call_fetches(call);
    const rx_buffer own = gets ? call->result : call->origin, target = call->target;
    uint64_t own_bytes = rx_dense_bytes(own), target_bytes = rx_dense_bytes(target), offset;
    const rx_buffer spread = target_bytes ? own : target;
    const rx_compiled *kept = rx_recent_layout(spread.type, spread.count);
    if (!kept || (own_bytes + target_bytes != kept->bytes && !rx_buffers_are_alike(own, target)))
        return false;
    int64_t first = target_bytes ? 0 : kept->low;
    uint64_t reach = target_bytes ? target_bytes : (uint64_t)kept->high - (uint64_t)first;
    if (!rx_peer_locate(peer, target.address, first, reach, rx_target_of(peer)->direct_size,
                        &offset) ||
        rx_peer_must_look_up(peer, kept->bytes))
        return false;
    rx_peer_count(peer, kept->bytes);
    const rx_span here = {own.address, own_bytes ? NULL : &kept->layout, 0};
    const rx_span there = {peer->base + offset - (uint64_t)first,
                           target_bytes ? NULL : &kept->layout, 0};
    rx_combine_spans(NULL, gets ? &here : &there, gets ? &there : &here, kept->bytes);
    if (call->request)
        rx_request_done(call->request);
    if (gets && call->request)
        rx_window_tick(peer->win, &peer->ticks);
    return true;
}

/* Adds a small operation to the peer's open batch. The source is copied, so a request that does not
 * fetch is complete at once. When a poll is due, it leaves the call to the general path. */
RX_INLINE bool rx_join_batch(rx_peer *peer, const rx_call *call, rx_op op)
{
    if ((call->request && op.fetches) || op.bytes > RX_MOST_JOINED_BYTES ||
        !rx_place_within(peer, call, &rx_target_of(peer)->batched_size, &op) ||
        rx_peer_is_idle(peer) || !rx_backlog_is_empty(peer) || rx_peer_must_serve(peer, op.bytes) ||
        (rx_call_accumulates(call) && !rx_accumulates_in_batches(peer)) ||
        (peer->win->memory.attached &&
         !rx_regions_cached_hold(peer, op.target.address, op.target.address + op.bytes)))
        return false;
    rx_channel *channel = rx_link_of(peer)->batches;
    uint64_t operations = atomic_load_explicit(&peer->operations, memory_order_relaxed);
    uint64_t bytes = atomic_load_explicit(&peer->bytes, memory_order_relaxed);
    rx_mutex_enter(&channel->mutex);
    bool added = rx_channel_add_flat(channel, &op);
    rx_mutex_leave(&channel->mutex);
    if (!added)
        return false;
    if (RX_UNLIKELY(rx_threaded)) /* another thread may just have found the peer idle */
        rx_busy_mark(peer);
    atomic_store_explicit(&peer->operations, operations + 1, memory_order_relaxed);
    atomic_store_explicit(&peer->bytes, bytes + op.bytes, memory_order_relaxed);
    if (call->request)
        rx_request_done(call->request);
    return true;
}

/* With `mapped`, tries the shortcut for dense types on mapped memory. Without, it tries the other
 * shortcuts. */
RX_INLINE bool rx_take_shortcut(const rx_call *call, bool mapped)
{
    rx_peer *peer = rx_peer_if_recent(rx_window_of(call->ompi_win), call->rank);
    if (peer && peer->mapped && !mapped)
        return !rx_call_accumulates(call) && rx_copy_kept(peer, call);
    /* rx_contig_op reads a swap's values before any limit is checked, and they may be on a
     * device. */
    if (!peer || peer->mapped != mapped ||
        (call->action == RX_DO_COMPARE_AND_SWAP && !peer->win->takes_shortcuts))
        return false;
    rx_swap_values values;
    rx_op op = rx_contig_op(call, &values);
    if (!op.bytes || rx_call_accumulates(call) != rx_code_is_atomic(op.code))
        return false;
    return mapped ? rx_run_mapped(peer, call, op) : rx_join_batch(peer, call, op);
}

#endif
