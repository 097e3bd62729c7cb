#include "api/data.h"

#include "api/call.h"
#include "api/plain.h"
#include "api/vector.h"
#include "host/request.h"

RX_INLINE rx_buffer buffer(const void *address, rx_elements count, ompi_datatype_t *type)
{
    return (rx_buffer){rx_address(address), (int64_t)count, type};
}

RX_INLINE rx_buffer place(ptrdiff_t displacement, rx_elements count, ompi_datatype_t *type)
{
    return (rx_buffer){(uint64_t)displacement, (int64_t)count, type};
}

RX_INLINE bool copy_vector(const ompi_win_t *win, int rank, rx_code code, rx_buffer own,
                           rx_buffer target)
{
    return own.type != target.type && rx_copy_mapped_vector(win, rank, code, &own, &target);
}

RX_NOINLINE int rx_put_in_general(const void *origin, rx_elements count, ompi_datatype_t *type,
                                  int rank, ptrdiff_t displacement, rx_elements target_count,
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

RX_NOINLINE static int put_unmapped(const void *origin, rx_elements count, ompi_datatype_t *type,
                                    int rank, ptrdiff_t displacement, rx_elements target_count,
                                    ompi_datatype_t *target_type, ompi_win_t *win)
{
    uint64_t bytes = plain_bytes(count, type, target_count, target_type);
    if (issue_plain(win, rank, displacement,
                    (plain_op){"MPI_Put", RX_PUT, RX_TYPE_NONE, bytes, origin, NULL}) ||
        copy_vector(win, rank, RX_PUT, buffer(origin, count, type),
                    place(displacement, target_count, target_type)))
        return MPI_SUCCESS;
    return rx_put_in_general(origin, count, type, rank, displacement, target_count, target_type,
                             win, NULL);
}

/* The functions for one word have few arguments and no call but the last, which keeps them short.
 */
RX_NOINLINE static int put_word(const void *origin, rx_elements count, ompi_datatype_t *type,
                                rx_peer *peer, ptrdiff_t displacement, uint32_t bytes)
{
    if (append_word(peer, displacement, (rx_word_op){RX_PUT, RX_TYPE_NONE, bytes, 0, origin, NULL}))
        return MPI_SUCCESS;
    return put_unmapped(origin, count, type, peer->rank, displacement, count, type,
                        peer->win->host);
}

/* The mapped case stands alone, so that it needs no stack frame. */
static int on_put(const void *origin, rx_elements count, ompi_datatype_t *type, int rank,
                  ptrdiff_t displacement, rx_elements target_count, ompi_datatype_t *target_type,
                  ompi_win_t *win)
{
    uint64_t bytes = plain_bytes(count, type, target_count, target_type);
    spot at;
    if (find_mapped(win, rank, displacement, bytes, false, &at)) {
        rx_copy_flat(at.memory, origin, bytes);
        return MPI_SUCCESS;
    }
    if (at.peer && rx_is_word(bytes))
        return put_word(origin, count, type, at.peer, displacement, bytes);
    return put_unmapped(origin, count, type, rank, displacement, target_count, target_type, win);
}

/* A word that joins a batch is copied, so its request is complete too. */
static int on_rput(const void *origin, rx_elements count, ompi_datatype_t *type, int rank,
                   ptrdiff_t displacement, rx_elements target_count, ompi_datatype_t *target_type,
                   ompi_win_t *win, ompi_request_t **request)
{
    uint64_t bytes = plain_bytes(count, type, target_count, target_type);
    spot at;
    if (find_mapped(win, rank, displacement, bytes, false, &at))
        rx_copy_flat(at.memory, origin, bytes);
    else if (!rx_is_word(bytes) ||
             !append_word(at.peer, displacement,
                          (rx_word_op){RX_PUT, RX_TYPE_NONE, (uint32_t)bytes, 0, origin, NULL}))
        return rx_put_in_general(origin, count, type, rank, displacement, target_count, target_type,
                                 win, request);
    return rx_request_done(request);
}

RX_NOINLINE int rx_get_in_general(void *origin, rx_elements count, ompi_datatype_t *type, int rank,
                                  ptrdiff_t displacement, rx_elements target_count,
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

RX_NOINLINE static int get_unmapped(void *origin, rx_elements count, ompi_datatype_t *type,
                                    int rank, ptrdiff_t displacement, rx_elements target_count,
                                    ompi_datatype_t *target_type, ompi_win_t *win)
{
    uint64_t bytes = plain_bytes(count, type, target_count, target_type);
    if (origin && issue_plain(win, rank, displacement,
                              (plain_op){"MPI_Get", RX_GET, RX_TYPE_NONE, bytes, NULL, origin}))
        return MPI_SUCCESS;
    if (copy_vector(win, rank, RX_GET, buffer(origin, count, type),
                    place(displacement, target_count, target_type)))
        return MPI_SUCCESS;
    return rx_get_in_general(origin, count, type, rank, displacement, target_count, target_type,
                             win, NULL);
}

RX_NOINLINE static int get_word(void *origin, rx_elements count, ompi_datatype_t *type,
                                rx_peer *peer, ptrdiff_t displacement, uint32_t bytes)
{
    if (origin &&
        append_word(peer, displacement, (rx_word_op){RX_GET, RX_TYPE_NONE, bytes, 0, NULL, origin}))
        return MPI_SUCCESS;
    return get_unmapped(origin, count, type, peer->rank, displacement, count, type,
                        peer->win->host);
}

static int on_get(void *origin, rx_elements count, ompi_datatype_t *type, int rank,
                  ptrdiff_t displacement, rx_elements target_count, ompi_datatype_t *target_type,
                  ompi_win_t *win)
{
    uint64_t bytes = plain_bytes(count, type, target_count, target_type);
    spot at;
    if (find_mapped(win, rank, displacement, bytes, false, &at)) {
        rx_copy_flat(origin, at.memory, bytes);
        return MPI_SUCCESS;
    }
    if (at.peer && rx_is_word(bytes))
        return get_word(origin, count, type, at.peer, displacement, bytes);
    return get_unmapped(origin, count, type, rank, displacement, target_count, target_type, win);
}

static int on_rget(void *origin, rx_elements count, ompi_datatype_t *type, int rank,
                   ptrdiff_t displacement, rx_elements target_count, ompi_datatype_t *target_type,
                   ompi_win_t *win, ompi_request_t **request)
{
    uint64_t bytes = plain_bytes(count, type, target_count, target_type);
    spot at;
    if (!find_mapped(win, rank, displacement, bytes, false, &at))
        return rx_get_in_general(origin, count, type, rank, displacement, target_count, target_type,
                                 win, request);
    rx_copy_flat(origin, at.memory, bytes);
    /* A rank may poll a word in this way, and the wait for such a request runs no progress. */
    rx_window_tick(at.peer->win, &at.peer->ticks);
    return rx_request_done(request);
}

/* MPI_NO_OP is only for the calls that fetch. */
RX_INLINE rx_code updating_code(const ompi_op_t *op)
{
    rx_code code = rx_code_of(op);
    return code == RX_NO_OP ? RX_PUT : code;
}

RX_NOINLINE static int on_raccumulate(const void *origin, rx_elements count, ompi_datatype_t *type,
                                      int rank, ptrdiff_t displacement, rx_elements target_count,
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

RX_NOINLINE static int accumulate_any(const void *origin, rx_elements count, ompi_datatype_t *type,
                                      int rank, ptrdiff_t displacement, rx_elements target_count,
                                      ompi_datatype_t *target_type, ompi_op_t *op, ompi_win_t *win)
{
    rx_code code = updating_code(op);
    if (count == target_count && type == target_type &&
        accumulate_plain(
            win, rank, displacement, count,
            (plain_op){"MPI_Accumulate", code, plain_element(code, type), 0, origin, NULL}))
        return MPI_SUCCESS;
    return on_raccumulate(origin, count, type, rank, displacement, target_count, target_type, op,
                          win, NULL);
}

RX_NOINLINE static int accumulate_one(const void *origin, ompi_datatype_t *type, int rank,
                                      ptrdiff_t displacement, ompi_op_t *op, ompi_win_t *win)
{
    if (append_element(win, rank, displacement, updating_code(op), type, origin, NULL))
        return MPI_SUCCESS;
    return accumulate_any(origin, 1, type, rank, displacement, 1, type, op, win);
}

static int on_accumulate(const void *origin, rx_elements count, ompi_datatype_t *type, int rank,
                         ptrdiff_t displacement, rx_elements target_count,
                         ompi_datatype_t *target_type, ompi_op_t *op, ompi_win_t *win)
{
    if (count != 1 || target_count != 1 || type != target_type)
        return accumulate_any(origin, count, type, rank, displacement, target_count, target_type,
                              op, win);
    if (update_mapped_word(win, rank, displacement, updating_code(op), type, origin, NULL))
        return MPI_SUCCESS;
    return accumulate_one(origin, type, rank, displacement, op, win);
}

static int on_rget_accumulate(const void *origin, rx_elements count, ompi_datatype_t *type,
                              void *result, rx_elements result_count, ompi_datatype_t *result_type,
                              int rank, ptrdiff_t displacement, rx_elements target_count,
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

static int on_get_accumulate(const void *origin, rx_elements count, ompi_datatype_t *type,
                             void *result, rx_elements result_count, ompi_datatype_t *result_type,
                             int rank, ptrdiff_t displacement, rx_elements target_count,
                             ompi_datatype_t *target_type, ompi_op_t *op, ompi_win_t *win)
{
    rx_code code = rx_code_of(op);
    if (result && result_count == target_count && result_type == target_type &&
        (code == RX_NO_OP || (count == target_count && type == target_type)) &&
        accumulate_plain(win, rank, displacement, target_count,
                         (plain_op){"MPI_Get_accumulate", code, plain_element(code, target_type), 0,
                                    origin, result}))
        return MPI_SUCCESS;
    if (code == RX_NO_OP && copy_vector(win, rank, code, buffer(result, result_count, result_type),
                                        place(displacement, target_count, target_type)))
        return MPI_SUCCESS;
    return on_rget_accumulate(origin, count, type, result, result_count, result_type, rank,
                              displacement, target_count, target_type, op, win, NULL);
}

RX_NOINLINE static int fetch_and_op_any(const void *origin, void *result, ompi_datatype_t *type,
                                        int rank, ptrdiff_t displacement, ompi_op_t *op,
                                        ompi_win_t *win)
{
    rx_code code = rx_code_of(op);
    if (type && result && append_element(win, rank, displacement, code, type, origin, result))
        return MPI_SUCCESS;
    if (result && accumulate_plain(win, rank, displacement, 1,
                                   (plain_op){"MPI_Fetch_and_op", code, plain_element(code, type),
                                              0, origin, result}))
        return MPI_SUCCESS;
    return rx_call_element(code, origin, NULL, result, place(displacement, 1, type), rank, win);
}

static int on_fetch_and_op(const void *origin, void *result, ompi_datatype_t *type, int rank,
                           ptrdiff_t displacement, ompi_op_t *op, ompi_win_t *win)
{
    if (type && update_mapped_word(win, rank, displacement, rx_code_of(op), type, origin, result))
        return MPI_SUCCESS;
    return fetch_and_op_any(origin, result, type, rank, displacement, op, win);
}

static int on_compare_and_swap(const void *origin, const void *compare, void *result,
                               ompi_datatype_t *type, int rank, ptrdiff_t displacement,
                               ompi_win_t *win)
{
    unsigned char values[2 * RX_LARGEST_ELEMENT];
    rx_type known = type ? rx_known_type(type) : RX_TYPE_NONE;
    if (rx_type_is_integer(known) && result) {
        rx_copy_flat(values, origin, rx_type_size[known]);
        rx_copy_flat(values + rx_type_size[known], compare, rx_type_size[known]);
        if (accumulate_plain(win, rank, displacement, 1,
                             (plain_op){"MPI_Compare_and_swap", RX_CAS, known, 0, values, result}))
            return MPI_SUCCESS;
    }
    return rx_call_element(RX_CAS, origin, compare, result, place(displacement, 1, type), rank,
                           win);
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
