#include "api/device.h"

#include "api/call.h"
#include "api/data.h"
#include "host/device.h"

static ompi_osc_base_module_t plain;

static bool on_device(const void *buffer)
{
    return rx_device_holds(rx_address(buffer));
}

static int on_put(const void *origin, rx_elements count, ompi_datatype_t *type, int rank,
                  ptrdiff_t displacement, rx_elements target_count, ompi_datatype_t *target_type,
                  ompi_win_t *win)
{
    if (on_device(origin))
        return rx_put_in_general(origin, count, type, rank, displacement, target_count, target_type,
                                 win, NULL);
    return plain.osc_put(origin, count, type, rank, displacement, target_count, target_type, win);
}

static int on_get(void *origin, rx_elements count, ompi_datatype_t *type, int rank,
                  ptrdiff_t displacement, rx_elements target_count, ompi_datatype_t *target_type,
                  ompi_win_t *win)
{
    if (on_device(origin))
        return rx_get_in_general(origin, count, type, rank, displacement, target_count, target_type,
                                 win, NULL);
    return plain.osc_get(origin, count, type, rank, displacement, target_count, target_type, win);
}

static int on_accumulate(const void *origin, rx_elements count, ompi_datatype_t *type, int rank,
                         ptrdiff_t displacement, rx_elements target_count,
                         ompi_datatype_t *target_type, ompi_op_t *op, ompi_win_t *win)
{
    if (on_device(origin))
        return plain.osc_raccumulate(origin, count, type, rank, displacement, target_count,
                                     target_type, op, win, NULL);
    return plain.osc_accumulate(origin, count, type, rank, displacement, target_count, target_type,
                                op, win);
}

static int on_get_accumulate(const void *origin, rx_elements count, ompi_datatype_t *type,
                             void *result, rx_elements result_count, ompi_datatype_t *result_type,
                             int rank, ptrdiff_t displacement, rx_elements target_count,
                             ompi_datatype_t *target_type, ompi_op_t *op, ompi_win_t *win)
{
    if (on_device(origin) || on_device(result))
        return plain.osc_rget_accumulate(origin, count, type, result, result_count, result_type,
                                         rank, displacement, target_count, target_type, op, win,
                                         NULL);
    return plain.osc_get_accumulate(origin, count, type, result, result_count, result_type, rank,
                                    displacement, target_count, target_type, op, win);
}

static int on_fetch_and_op(const void *origin, void *result, ompi_datatype_t *type, int rank,
                           ptrdiff_t displacement, ompi_op_t *op, ompi_win_t *win)
{
    if (on_device(origin) || on_device(result))
        return rx_call_element(rx_code_of(op), origin, NULL, result,
                               (rx_buffer){(uint64_t)displacement, 1, type}, rank, win);
    return plain.osc_fetch_and_op(origin, result, type, rank, displacement, op, win);
}

static int on_compare_and_swap(const void *origin, const void *compare, void *result,
                               ompi_datatype_t *type, int rank, ptrdiff_t displacement,
                               ompi_win_t *win)
{
    if (on_device(origin) || on_device(compare) || on_device(result))
        return rx_call_element(RX_CAS, origin, compare, result,
                               (rx_buffer){(uint64_t)displacement, 1, type}, rank, win);
    return plain.osc_compare_and_swap(origin, compare, result, type, rank, displacement, win);
}

void rx_install_device_calls(ompi_osc_base_module_t *module)
{
    static rx_mutex mutex;
    rx_mutex_enter(&mutex);
    if (!plain.osc_put)
        rx_install_data_calls(&plain);
    rx_mutex_leave(&mutex);
    module->osc_put = on_put;
    module->osc_get = on_get;
    module->osc_rput = rx_put_in_general;
    module->osc_rget = rx_get_in_general;
    module->osc_accumulate = on_accumulate;
    module->osc_get_accumulate = on_get_accumulate;
    module->osc_fetch_and_op = on_fetch_and_op;
    module->osc_compare_and_swap = on_compare_and_swap;
}
