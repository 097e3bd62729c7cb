/* Shortcuts for data calls with one dense predefined type on all sides. Each keeps every check, and
 * declines whatever it is not sure of, errors included. */
#ifndef RX_API_PLAIN_H
#define RX_API_PLAIN_H

#include "api/issue.h"
#include "epoch/state.h"
#include "host/datatype.h"
#include "route/batch/append.h"
#include "route/regions.h"
#include "window/wait.h"

/* The bytes of a mapped window that a call names, if it is allowed to touch them. */
typedef struct {
    rx_peer *peer;
    uint64_t offset;
    void *memory;
} spot;

/* The `bytes` lie within `reach` bytes from the displacement. */
RX_INLINE bool find_spread(const ompi_win_t *host, int rank, ptrdiff_t displacement, uint64_t bytes,
                           uint64_t reach, bool updates, spot *found)
{
    rx_peer *peer = found->peer = rx_peer_if_recent(rx_window_of(host), rank);
    if (!peer)
        return false;
    const rx_target *target = rx_target_of(peer);
    uint64_t size = atomic_load_explicit(
        updates ? &target->direct_update_size : &target->direct_size, memory_order_acquire);
    if (__builtin_mul_overflow((uint64_t)displacement, (uint64_t)peer->disp_unit, &found->offset) ||
        displacement < 0 || found->offset >= size || reach - 1 >= size - found->offset ||
        rx_peer_must_look_up(peer, bytes))
        return false;
    found->memory = rx_pointer(peer->base + found->offset);
    rx_peer_count(peer, bytes);
    return true;
}

RX_INLINE bool find_mapped(const ompi_win_t *host, int rank, ptrdiff_t displacement, uint64_t bytes,
                           bool updates, spot *found)
{
    return find_spread(host, rank, displacement, bytes, bytes, updates, found);
}

/* Not negative, and so small that its bytes cannot overflow. */
RX_INLINE bool is_modest(rx_elements count)
{
    return (uint64_t)count < UINT64_C(1) << 56;
}

/* The bytes of a put or get whose two sides are the same predefined type with no gaps; else 0. */
RX_INLINE uint64_t plain_bytes(rx_elements count, const ompi_datatype_t *type,
                               rx_elements target_count, const ompi_datatype_t *target_type)
{
    const unsigned plain = OMPI_DATATYPE_FLAG_PREDEFINED | OPAL_DATATYPE_FLAG_NO_GAPS;
    if (type != target_type || count != target_count || !is_modest(count) ||
        (type->super.flags & plain) != plain)
        return 0;
    return (uint64_t)count * type->super.size;
}

/* An atomic operation on one element of a mapped window. Returns false if it is not that. */
RX_INLINE bool update_mapped(const ompi_win_t *host, int rank, ptrdiff_t displacement, rx_code code,
                             rx_type type, const void *source, void *sink)
{
    spot at;
    if (!find_mapped(host, rank, displacement, rx_type_size[type], true, &at))
        return false;
    rx_mutex *stripe = rx_stripe_of(at.peer->stripes, at.offset);
    rx_spin_enter(stripe);
    rx_apply_element(code, type, at.memory, source, sink);
    rx_spin_leave(stripe);
    if (sink)
        rx_window_tick(at.peer->win, &at.peer->ticks);
    return true;
}

/* The same for the operations of rx_apply_word, with the size known. */
RX_INLINE bool update_mapped_word(const ompi_win_t *host, int rank, ptrdiff_t displacement,
                                  rx_code code, const ompi_datatype_t *datatype, const void *source,
                                  void *sink)
{
    rx_type type = rx_known_type(datatype);
    spot at;
    if (code < RX_NO_OP || !rx_is_word_operation(code, type) ||
        !find_mapped(host, rank, displacement, rx_word_size(type), true, &at))
        return false;
    rx_mutex *stripe = rx_stripe_of(at.peer->stripes, at.offset);
    rx_spin_enter(stripe);
    rx_apply_word(code, type, at.memory, source, sink);
    rx_spin_leave(stripe);
    if (sink)
        rx_window_tick(at.peer->win, &at.peer->ticks);
    return true;
}

/* The type of an accumulate's elements, if they need no packing and the operation is defined on
 * them. Otherwise RX_TYPE_NONE. */
RX_INLINE rx_type plain_element(rx_code code, const ompi_datatype_t *datatype)
{
    rx_type type = datatype ? rx_known_type(datatype) : RX_TYPE_NONE;
    bool plain = code >= RX_NO_OP && !rx_type_is_pair(type) && rx_code_accepts(code, type);
    return plain ? type : RX_TYPE_NONE;
}

typedef struct {
    const char *call;
    rx_code code;
    rx_type type;
    uint64_t bytes;
    const void *source;
    void *sink;
} plain_op;

/* Adds an operation on one word to the batch that is open for a peer. It leaves it to others to
 * poll. */
RX_INLINE bool append_word(rx_peer *peer, ptrdiff_t displacement, rx_word_op op)
{
    if (!rx_target_is_open(peer) || displacement < 0 ||
        __builtin_mul_overflow(displacement, peer->disp_unit, (int64_t *)&op.offset) ||
        rx_peer_must_serve(peer, op.bytes) ||
        (rx_code_is_atomic(op.code) && !rx_accumulates_in_batches(peer)))
        return false;
    uint64_t high = op.offset + op.bytes;
    if (high > peer->size &&
        !(peer->win->memory.attached && rx_regions_plainly_hold(peer, op.offset, high)))
        return false;
    uint64_t operations = atomic_load_explicit(&peer->operations, memory_order_relaxed);
    uint64_t bytes = atomic_load_explicit(&peer->bytes, memory_order_relaxed);
    if (!rx_route_append(peer, op))
        return false;
    atomic_store_explicit(&peer->operations, operations + 1, memory_order_relaxed);
    atomic_store_explicit(&peer->bytes, bytes + op.bytes, memory_order_relaxed);
    return true;
}

/* The same for the operations of rx_apply_word that have one operand. */
RX_INLINE bool append_element(const ompi_win_t *host, int rank, ptrdiff_t displacement,
                              rx_code code, const ompi_datatype_t *datatype, const void *source,
                              void *sink)
{
    rx_type type = rx_known_type(datatype);
    if (code < RX_NO_OP || !rx_is_word_operation(code, type))
        return false;
    rx_peer *peer = rx_peer_if_recent(rx_window_of(host), rank);
    rx_word_op op = {RX_SUM, type, rx_word_size(type), 0, source, sink};
    if (code == RX_SUM) /* apart, to be a constant */
        return append_word(peer, displacement, op);
    op.code = code;
    return append_word(peer, displacement, op);
}

/* Issues a contiguous operation by any route, if it is plainly within its epoch and its window. A
 * failure in transport is stored for the next synchronisation. */
RX_INLINE bool issue_plain(const ompi_win_t *host, int rank, ptrdiff_t displacement, plain_op plain)
{
    rx_window *win = rx_window_of(host);
    rx_peer *peer = rx_peer_find(win, rank);
    int64_t offset;
    if (!rx_target_is_open(peer) || !plain.bytes || displacement < 0 ||
        !rx_backlog_is_empty(peer) ||
        __builtin_mul_overflow(displacement, peer->disp_unit, &offset))
        return false;
    uint64_t low = (uint64_t)offset, high = low + plain.bytes;
    if (high > peer->size && !(win->memory.attached && rx_regions_plainly_hold(peer, low, high)))
        return false;

    rx_op op;
    op.code = plain.code;
    op.type = plain.type;
    op.fetches = plain.sink != NULL;
    op.bytes = plain.bytes;
    op.target = (rx_span){low, NULL, 0};
    op.low = low;
    op.high = high;
    op.source = (rx_span){rx_address(plain.source), NULL, 0};
    op.sink = (rx_span){rx_address(plain.sink), NULL, 0};
    op.completion = NULL;
    rx_calling(plain.call);
    rx_issue(peer, &op);
    rx_peer_count_and_serve(peer, plain.bytes);
    if (plain.sink && peer->mapped)
        rx_window_tick(win, &peer->ticks);
    return true;
}

/* A reduction of several elements of a mapped window. Returns false if it is not that. */
RX_INLINE bool reduce_mapped(const ompi_win_t *host, int rank, ptrdiff_t displacement,
                             plain_op plain)
{
    spot at;
    if (plain.code <= RX_CAS || !find_mapped(host, rank, displacement, plain.bytes, true, &at))
        return false;
    rx_reduce_flat(at.peer->stripes, at.offset, plain.code, plain.type, at.memory, plain.source,
                   plain.sink, plain.bytes);
    if (plain.sink)
        rx_window_tick(at.peer->win, &at.peer->ticks);
    return true;
}

/* Returns false unless it has issued the accumulate. */
RX_INLINE bool accumulate_plain(const ompi_win_t *win, int rank, ptrdiff_t displacement,
                                rx_elements count, plain_op plain)
{
    if (!plain.type || !count || !is_modest(count))
        return false;
    plain.bytes = (uint64_t)count * rx_type_size[plain.type];
    bool done = count == 1 ? update_mapped(win, rank, displacement, plain.code, plain.type,
                                           plain.source, plain.sink)
                           : reduce_mapped(win, rank, displacement, plain);
    return done || issue_plain(win, rank, displacement, plain);
}

#endif
