#include "api/vector.h"

#include "api/plain.h"

/* Gives how far the blocks reach, if they ascend from the type's start or beyond; else 0. */
static uint64_t reach_of(rx_vector vector)
{
    int64_t start = (int64_t)vector.start, last;
    if (start < 0 || vector.stride < 0 || !vector.count ||
        __builtin_mul_overflow(vector.count - 1, vector.stride, &last) ||
        __builtin_add_overflow(last, start, &last) ||
        __builtin_add_overflow(last, vector.block, &last))
        return 0;
    return (uint64_t)last;
}

bool rx_copy_mapped_vector(const ompi_win_t *host, int rank, rx_code code, const rx_buffer *own,
                           const rx_buffer *target)
{
    rx_vector spread;
    if (target->count != 1 || !own->type || !own->address ||
        !rx_datatype_is_vector(target->type, &spread))
        return false;
    uint64_t bytes = plain_bytes(own->count, own->type, own->count, own->type);
    if (!bytes || bytes != spread.block * spread.count)
        return false;
    bool atomic = code == RX_NO_OP;
    if (atomic && (!plain_element(code, own->type) ||
                   rx_element_type(target->type) != rx_known_type(own->type)))
        return false;
    uint64_t reach = reach_of(spread);
    spot at;
    if (!find_spread(host, rank, (ptrdiff_t)target->address, bytes, reach, atomic, &at))
        return false;

    rx_stripes *stripes = at.peer->stripes;
    uint32_t held =
        atomic ? rx_stripes_enter(stripes, at.offset + spread.start, at.offset + reach) : 0;
    rx_vector dense = {own->address, (int64_t)spread.block, spread.block, spread.count};
    spread.start += rx_address(at.memory);
    rx_copy_vector(code == RX_PUT ? &spread : &dense, code == RX_PUT ? &dense : &spread);
    rx_stripes_leave(stripes, held);
    if (code != RX_PUT)
        rx_window_tick(at.peer->win, &at.peer->ticks);
    return true;
}
