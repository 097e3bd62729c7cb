/* The ten data calls. The plainest cases, with one dense datatype on all sides, are settled here;
 * all else, and every error, goes through api/call.c. */
#include "api/call.h"
#include "api/entries.h"
#include "window/peer.h"

/* The bytes of a mapped window that a call names, if it is allowed to touch them. */
typedef struct {
    rx_peer *peer;
    uint64_t offset;
    void *memory;
} spot;

RX_INLINE bool find_mapped(const ompi_win_t *host, int rank, ptrdiff_t displacement, uint64_t bytes,
                           bool updates, spot *found)
{
    const rx_window *win = rx_window_of(host);
    if (!rx_window_has_rank(win, rank))
        return false;
    rx_peer *peer = found->peer = atomic_load_explicit(&win->peers[rank], memory_order_acquire);
    if (!peer)
        return false;
    uint64_t size = atomic_load_explicit(updates ? &peer->direct_update_size : &peer->direct_size,
                                         memory_order_acquire);
    if (__builtin_mul_overflow((uint64_t)displacement, (uint64_t)peer->disp_unit, &found->offset) ||
        displacement < 0 || found->offset >= size || bytes - 1 >= size - found->offset)
        return false;
    found->memory = rx_pointer(peer->base + found->offset);
    rx_tally(&peer->operations, 1);
    return true;
}

/* The bytes of a put or get whose two sides are the same predefined type with no gaps; else 0. */
RX_INLINE uint64_t plain_bytes(int count, const ompi_datatype_t *type, int target_count,
                               const ompi_datatype_t *target_type)
{
    const unsigned plain = OMPI_DATATYPE_FLAG_PREDEFINED | OPAL_DATATYPE_FLAG_NO_GAPS;
    if (type != target_type || count != target_count || count < 0 ||
        (type->super.flags & plain) != plain)
        return 0;
    return (uint64_t)count * type->super.size;
}

/* An atomic operation on one element of a mapped window. Returns false if it is not that. */
RX_INLINE bool update_mapped(const ompi_win_t *host, int rank, ptrdiff_t displacement, rx_code code,
                             const ompi_datatype_t *datatype, const void *source, void *sink)
{
    rx_type type = datatype ? rx_known_type(datatype) : RX_TYPE_NONE;
    spot at;
    if (code < RX_NO_OP || rx_type_is_pair(type) || !rx_code_accepts(code, type) ||
        !find_mapped(host, rank, displacement, rx_type_size[type], true, &at))
        return false;
    rx_mutex *stripe = rx_stripe_of(at.peer->stripes, at.offset);
    rx_spin_lock(stripe);
    rx_apply_element(code, type, at.memory, source, sink);
    rx_spin_unlock(stripe);
    if (sink)
        rx_window_tick(at.peer->win, &at.peer->ticks);
    return true;
}

RX_INLINE rx_buffer buffer(const void *address, int count, ompi_datatype_t *type)
{
    return (rx_buffer){rx_address(address), count, type};
}

RX_INLINE rx_buffer place(ptrdiff_t displacement, int count, ompi_datatype_t *type)
{
    return (rx_buffer){(uint64_t)displacement, count, type};
}

RX_NOINLINE static int on_rput(const void *origin, int count, ompi_datatype_t *type, int rank,
                               ptrdiff_t displacement, int target_count,
                               ompi_datatype_t *target_type, ompi_win_t *win,
                               ompi_request_t **request)
{
    rx_call call = {.name = request ? "MPI_Rput" : "MPI_Put",
                    .code = RX_PUT,
                    .rank = rank,
                    .origin = buffer(origin, count, type),
                    .target = place(displacement, target_count, target_type),
                    .request = request};
    return rx_call_run(rx_window_of(win), &call);
}

static int on_put(const void *origin, int count, ompi_datatype_t *type, int rank,
                  ptrdiff_t displacement, int target_count, ompi_datatype_t *target_type,
                  ompi_win_t *win)
{
    uint64_t bytes = plain_bytes(count, type, target_count, target_type);
    spot at;
    if (!find_mapped(win, rank, displacement, bytes, false, &at))
        return on_rput(origin, count, type, rank, displacement, target_count, target_type, win,
                       NULL);
    rx_copy_flat(at.memory, origin, bytes);
    return MPI_SUCCESS;
}

RX_NOINLINE static int on_rget(void *origin, int count, ompi_datatype_t *type, int rank,
                               ptrdiff_t displacement, int target_count,
                               ompi_datatype_t *target_type, ompi_win_t *win,
                               ompi_request_t **request)
{
    rx_call call = {.name = request ? "MPI_Rget" : "MPI_Get",
                    .code = RX_GET,
                    .fetches = true,
                    .rank = rank,
                    .result = buffer(origin, count, type),
                    .target = place(displacement, target_count, target_type),
                    .request = request};
    return rx_call_run(rx_window_of(win), &call);
}

static int on_get(void *origin, int count, ompi_datatype_t *type, int rank, ptrdiff_t displacement,
                  int target_count, ompi_datatype_t *target_type, ompi_win_t *win)
{
    uint64_t bytes = plain_bytes(count, type, target_count, target_type);
    spot at;
    if (!find_mapped(win, rank, displacement, bytes, false, &at))
        return on_rget(origin, count, type, rank, displacement, target_count, target_type, win,
                       NULL);
    rx_copy_flat(origin, at.memory, bytes);
    return MPI_SUCCESS;
}

/* MPI_NO_OP is only for the calls that fetch. */
RX_INLINE rx_code updating_code(const ompi_op_t *op)
{
    rx_code code = rx_code_of(op);
    return code == RX_NO_OP ? RX_PUT : code;
}

RX_NOINLINE static int on_raccumulate(const void *origin, int count, ompi_datatype_t *type,
                                      int rank, ptrdiff_t displacement, int target_count,
                                      ompi_datatype_t *target_type, ompi_op_t *op, ompi_win_t *win,
                                      ompi_request_t **request)
{
    rx_call call = {.name = request ? "MPI_Raccumulate" : "MPI_Accumulate",
                    .code = updating_code(op),
                    .accumulates = true,
                    .rank = rank,
                    .origin = buffer(origin, count, type),
                    .target = place(displacement, target_count, target_type),
                    .request = request};
    return rx_call_run(rx_window_of(win), &call);
}

static int on_accumulate(const void *origin, int count, ompi_datatype_t *type, int rank,
                         ptrdiff_t displacement, int target_count, ompi_datatype_t *target_type,
                         ompi_op_t *op, ompi_win_t *win)
{
    if (count == 1 && target_count == 1 && type == target_type &&
        update_mapped(win, rank, displacement, updating_code(op), type, origin, NULL))
        return MPI_SUCCESS;
    return on_raccumulate(origin, count, type, rank, displacement, target_count, target_type, op,
                          win, NULL);
}

static int on_rget_accumulate(const void *origin, int count, ompi_datatype_t *type, void *result,
                              int result_count, ompi_datatype_t *result_type, int rank,
                              ptrdiff_t displacement, int target_count,
                              ompi_datatype_t *target_type, ompi_op_t *op, ompi_win_t *win,
                              ompi_request_t **request)
{
    rx_call call = {.name = request ? "MPI_Rget_accumulate" : "MPI_Get_accumulate",
                    .code = rx_code_of(op),
                    .accumulates = true,
                    .fetches = true,
                    .rank = rank,
                    .origin = buffer(origin, count, type),
                    .result = buffer(result, result_count, result_type),
                    .target = place(displacement, target_count, target_type),
                    .request = request};
    return rx_call_run(rx_window_of(win), &call);
}

static int on_get_accumulate(const void *origin, int count, ompi_datatype_t *type, void *result,
                             int result_count, ompi_datatype_t *result_type, int rank,
                             ptrdiff_t displacement, int target_count, ompi_datatype_t *target_type,
                             ompi_op_t *op, ompi_win_t *win)
{
    rx_code code = rx_code_of(op);
    if (result_count == 1 && target_count == 1 && result_type == target_type &&
        (code == RX_NO_OP || (count == 1 && type == target_type)) &&
        update_mapped(win, rank, displacement, code, target_type, origin, result))
        return MPI_SUCCESS;
    return on_rget_accumulate(origin, count, type, result, result_count, result_type, rank,
                              displacement, target_count, target_type, op, win, NULL);
}

RX_NOINLINE static int fetch_element(rx_code code, const void *origin, const void *compare,
                                     void *result, rx_buffer target, int rank, ompi_win_t *win)
{
    rx_call call = {.name = code == RX_CAS ? "MPI_Compare_and_swap" : "MPI_Fetch_and_op",
                    .code = code,
                    .accumulates = true,
                    .fetches = true,
                    .predefined_only = true,
                    .rank = rank,
                    .origin = buffer(origin, 1, target.type),
                    .result = buffer(result, 1, target.type),
                    .target = target,
                    .compare = compare};
    return rx_call_run(rx_window_of(win), &call);
}

static int on_fetch_and_op(const void *origin, void *result, ompi_datatype_t *type, int rank,
                           ptrdiff_t displacement, ompi_op_t *op, ompi_win_t *win)
{
    rx_code code = rx_code_of(op);
    if (update_mapped(win, rank, displacement, code, type, origin, result))
        return MPI_SUCCESS;
    return fetch_element(code, origin, NULL, result, place(displacement, 1, type), rank, win);
}

static int on_compare_and_swap(const void *origin, const void *compare, void *result,
                               ompi_datatype_t *type, int rank, ptrdiff_t displacement,
                               ompi_win_t *win)
{
    unsigned char values[2 * RX_LARGEST_ELEMENT];
    rx_type known = type ? rx_known_type(type) : RX_TYPE_NONE;
    if (rx_type_is_integer(known)) {
        rx_copy_flat(values, origin, rx_type_size[known]);
        rx_copy_flat(values + rx_type_size[known], compare, rx_type_size[known]);
        if (update_mapped(win, rank, displacement, RX_CAS, type, values, result))
            return MPI_SUCCESS;
    }
    return fetch_element(RX_CAS, origin, compare, result, place(displacement, 1, type), rank, win);
}

void rx_install_data_calls(ompi_osc_base_module_t *module)
{
    module->osc_put = on_put;
    module->osc_get = on_get;
    module->osc_accumulate = on_accumulate;
    module->osc_get_accumulate = on_get_accumulate;
    module->osc_fetch_and_op = on_fetch_and_op;
    module->osc_compare_and_swap = on_compare_and_swap;
    module->osc_rput = on_rput;
    module->osc_rget = on_rget;
    module->osc_raccumulate = on_raccumulate;
    module->osc_rget_accumulate = on_rget_accumulate;
}
